"""Carries batches of work and wake-up calls. SQL holds the truth, so a lost message costs time and nothing else."""
