"""What guards and canaries report. The server keeps a guard's history and lock, and never runs a command."""
