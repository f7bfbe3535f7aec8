"""A monitor as its alerts know it."""

from pitbird.alerts.subjects import subject_of
from pitbird.projects.kinds import listed

__all__ = ["listed", "subject_of"]
