"""What a flow costs beside Playwright Test, and that a long-lived pool stays the same size."""
