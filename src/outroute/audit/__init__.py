"""Find misrouted calls and broken settings in what exists."""
