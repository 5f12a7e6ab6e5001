"""Learning from the past: a process beside the node that puts old series in its store."""
