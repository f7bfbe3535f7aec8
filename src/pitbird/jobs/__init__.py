"""Tests and jobs: their latest results, schedules, trigger keys and alerts."""
