"""Apps written after tuning, without sight of the detector's code."""
