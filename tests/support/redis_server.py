"""A real Redis server on loopback, which keeps nothing on disk."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest


@contextmanager
def redis_server(folder):
    """Gives its port."""
    program = shutil.which("redis-server")
    if program is None:
        pytest.skip("redis-server is not installed. Debian and conda-forge both have it.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Ready to accept" in line for line in server.stdout), "Redis did not start."
            yield port
        finally:
            server.terminate()
