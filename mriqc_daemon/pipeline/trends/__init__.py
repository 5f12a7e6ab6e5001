"""What changes over time: scanners, protocols and repeats."""
