"""What reports share: a page frame, a time plot, the GitHub step summary and JUnit XML."""
