"""Stored executions: their queue, their dispatcher and their results; and the history of every check."""
