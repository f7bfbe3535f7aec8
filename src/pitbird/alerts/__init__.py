"""Turns troubles into alerts, gathers what is to be said of them, and delivers it through a durable outbox."""
