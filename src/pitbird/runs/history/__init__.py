"""What monitors saw: transitions, recent samples, failure evidence and roll-ups. Each has a bound."""
