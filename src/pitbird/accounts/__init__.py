"""Organisations, their projects and people, and what each caller may do."""
