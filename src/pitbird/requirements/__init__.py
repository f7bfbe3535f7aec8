"""Requirements: their coverage by tests, and their documents."""
