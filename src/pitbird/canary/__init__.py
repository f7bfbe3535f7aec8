"""A timed look at a URL after a deploy. It reports and suggests, and changes nothing."""
