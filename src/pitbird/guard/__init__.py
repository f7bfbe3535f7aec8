"""The guard: a controller that judges a release statistically and rolls it back."""
