"""REST and SSE. A route authenticates, calls one service and shapes its answer; the service decides what is allowed."""
