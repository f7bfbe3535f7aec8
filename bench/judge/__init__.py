"""Scores the judge of `pitbird guard` on simulated releases, beside the rules that others use."""
