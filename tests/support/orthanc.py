"""A real Orthanc. It cannot bind to loopback alone, so it runs where there is nothing else."""

import ctypes
import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support.node import get
from tests.support.tools import tool
from tests.support.waiting import free_port, wait_for

CLONE_NEWNET = 0x40000000


@contextmanager
def private_network():
    """This thread, and whatever it starts meanwhile, has a network of only its own loopback."""
    ip, libc = tool("ip"), ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open() as home:
        if libc.unshare(CLONE_NEWNET):
            pytest.skip("a network namespace takes root")
        try:
            subprocess.run([ip, "link", "set", "lo", "up"], check=True)
            yield
        finally:
            libc.setns(home.fileno(), CLONE_NEWNET)


class Orthanc:
    ae_title = "ORTHANC"

    def __init__(self):
        self.dicom_port, self.http_port = free_port(), free_port()

    def rest(self, path, body=None):
        """GET, or POST with a body. JSON comes back decoded."""
        url = f"http://127.0.0.1:{self.http_port}{path}"
        with build_opener(ProxyHandler({})).open(url, body) as response:
            is_json = "json" in response.headers["Content-Type"]
            return json.load(response) if is_json else response.read()


@contextmanager
def running_orthanc(folder, **settings):
    """Start the node and every other peer inside this block, so that they share its network."""
    program = tool("Orthanc")
    with private_network(), (folder / "orthanc.log").open("w") as log:
        orthanc = Orthanc()
        defaults = {
            "StorageDirectory": str(folder / "orthanc"),
            "IndexDirectory": str(folder / "orthanc"),
            "DicomAet": orthanc.ae_title,
            "DicomPort": orthanc.dicom_port,
            "HttpPort": orthanc.http_port,
            "HttpThreadsCount": 4,
        }
        (folder / "orthanc.json").write_text(json.dumps(defaults | settings))
        process = subprocess.Popen(
            [program, folder / "orthanc.json"], stderr=log, env={**os.environ, "TCP_NODELAY": "1"}
        )
        try:
            wait_for(lambda: get(f"http://127.0.0.1:{orthanc.http_port}/system")[0] == 200)
            yield orthanc
        finally:
            process.kill()
            process.wait()
