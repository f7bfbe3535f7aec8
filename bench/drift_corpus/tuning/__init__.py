"""Apps written together with the detector."""
