import shutil

import pytest


def tool(name):
    """The path of a system program; skips the test where it is not installed."""
    # pynetdicom installs commands named like DCMTK's, and those are no independent peer.
    path = shutil.which(name, path="/usr/local/bin:/usr/bin:/usr/sbin:/bin")
    if path is None:
        pytest.skip(f"{name} is not installed")
    return path
