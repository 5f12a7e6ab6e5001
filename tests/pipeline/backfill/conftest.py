import logging

import pytest


@pytest.fixture(autouse=True)
def own_log_handlers(monkeypatch):
    """The command logs to a stream that is closed once it has run."""
    monkeypatch.setattr(logging.root, "handlers", [])
