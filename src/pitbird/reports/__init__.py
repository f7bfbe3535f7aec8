"""What the reports of the canary and the guard share: a page frame, a time plot and the GitHub step summary."""
