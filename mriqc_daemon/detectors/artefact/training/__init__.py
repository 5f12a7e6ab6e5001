"""Trains the artefact network on good images and simulated faults."""
