"""Check drills: which faults a manifest's checks would catch, and what would catch the rest."""
