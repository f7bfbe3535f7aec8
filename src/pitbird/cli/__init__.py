"""One module per command; terminal and JSON output; exit codes."""
