"""Turns what a person does in a browser into a flow."""
