"""Seeds a known defect, to measure what review and checks really catch."""
