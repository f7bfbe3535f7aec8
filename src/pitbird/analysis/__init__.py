"""Explains an incident by its control structure: who had to act, on what feedback, and whether that came in time.

A file or a guard's record becomes a `description.Description`. `report.analyze` is a pure function of that.
"""
