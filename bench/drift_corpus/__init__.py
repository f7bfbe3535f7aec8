"""Labelled changes to small apps, for measuring what the drift radar finds and what it wrongly flags."""
