"""A guard's history and lock on a server. The local record stays the guard's own state, and is copied there."""
