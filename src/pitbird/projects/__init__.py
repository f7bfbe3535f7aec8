"""What a project holds: its resources of every kind, their variables and tags, and its stream of events."""
