"""The manifest and its sections, loaded with line numbers."""
