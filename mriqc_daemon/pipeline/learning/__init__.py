"""Learns each protocol's baseline from the series that pass through the node.

`judging`, `training`, `acceptance` and `importing` load torch, so the listener's process never
imports them.
"""
