"""How a release is undone: `advice` prints the command, `adapters` runs it."""
