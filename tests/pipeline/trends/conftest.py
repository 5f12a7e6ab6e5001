from contextlib import closing

import pytest

from mriqc_daemon.store.directory import NodeStore
from tests.support.trends import Hospital


@pytest.fixture
def hospital(tmp_path):
    with closing(NodeStore(tmp_path / "data")) as store:
        yield Hospital(store)
