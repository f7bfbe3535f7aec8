"""Diff, deploy, pull and destroy, over every kind of resource."""
