"""What the parts of one running server share: its settings, database, bus, ways out and signs of life."""
