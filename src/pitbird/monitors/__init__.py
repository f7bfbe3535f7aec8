"""Monitors on a server: their schedules, state, heartbeats and maintenance windows."""
