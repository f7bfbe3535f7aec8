"""What may be kept of a flow's run, and how it differs from its baseline."""
