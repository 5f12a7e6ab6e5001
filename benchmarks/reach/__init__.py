"""The parts of `benchmarks.accuracy`. Each yields (what was measured, the figure) rows."""
