"""Programs that each time one system, in a process of its own and on that system's Python."""
