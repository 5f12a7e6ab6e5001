"""Images as arrays: geometry, preprocessing, simulated faults and measurements."""
