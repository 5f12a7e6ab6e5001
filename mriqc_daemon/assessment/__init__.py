"""From a scan and a baseline to a verdict."""
