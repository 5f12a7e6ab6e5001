"""A simulated department around the real node."""
