"""Wiring: opens the data folder, starts the loops and the API, and stops them."""
