"""The parts of the speed benchmark. Each yields rows of (measure, result)."""
