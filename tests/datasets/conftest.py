import os
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from deap_hpo.datasets.public import idx, omniglot, sleep, sources

REAL_DATA = os.environ.get("DEAP_HPO_DATA")


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def real_data(monkeypatch):
    """Return a function that gives a path under the real DEAP_HPO_DATA, or skips the test."""

    def find(name):
        if not REAL_DATA or not Path(REAL_DATA, name).exists():
            pytest.skip(f"needs {name} under DEAP_HPO_DATA")
        monkeypatch.setenv("DEAP_HPO_DATA", REAL_DATA)
        return Path(REAL_DATA, name)

    return find


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("web")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield root, f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(autouse=True)
def site(server, tmp_path, monkeypatch):
    """Every address leads to this folder on a loopback server. The cache and DEAP_HPO_DATA are empty."""
    root, address = server
    published = [
        (omniglot, "SOURCE"),
        (sleep, "MANIFEST"),
        (idx, "MNIST"),
        (idx, "FASHION_MNIST"),
        (idx, "EMNIST"),
    ]
    folder = root / f"site{len(list(root.iterdir()))}"
    folder.mkdir()
    for module, name in published:
        monkeypatch.setattr(module, name, replace(getattr(module, name), address=f"{address}{folder.name}/"))
    monkeypatch.setattr(sources, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setenv("DEAP_HPO_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return folder


@pytest.fixture
def publish(monkeypatch):
    """Return a function that makes these files the published ones of a source."""

    def publish(module, name, files):
        checksums = {file.name: sources.checksum(file) for file in files}
        monkeypatch.setattr(module, name, replace(getattr(module, name), checksums=checksums))

    return publish
