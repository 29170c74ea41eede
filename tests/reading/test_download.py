"""Downloads, from a server on the loopback address."""

import hashlib
import io
import os
import shutil
import ssl
import subprocess
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from cfrec.reading.editions import EDITIONS
from helpers import T, write

buffer = io.BytesIO()
with zipfile.ZipFile(buffer, "w") as archive:
    archive.writestr("ml/ratings.csv", T)
ZIP = buffer.getvalue()


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        folder = self.path.split("/")[1]
        body = b"<html>Sign in</html>" if folder == "portal" else ZIP
        self.send_response({"gone": 404, "downgrade": 302}.get(folder, 200))
        self.send_header("Location", f"http://127.0.0.1:{self.server.server_port}/ok/x.zip")
        self.send_header("Content-Length", len(body) + (folder == "cut"))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(tls=None):
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def test_a_download_is_verified_and_ready_to_use(cfrec, monkeypatch):
    monkeypatch.setitem(EDITIONS, "ml-1m", f"sha256:{hashlib.sha256(ZIP).hexdigest()}")
    with serving() as url:
        notes = cfrec(f"download ml-1m --mirror {url}/ok").stderr
        assert "Already here" in cfrec(f"download ml-1m --mirror {url}/gone").stderr
    assert "GroupLens" in notes
    assert "ml-100k, ml-1m, ml-10m, ml-20m and ml-25m may not be redistributed" in notes
    assert "cfrec recommend --data ml-1m.zip" in notes
    assert cfrec.rows("stats --data ml-1m.zip")[0]["users"] == 4


@pytest.mark.parametrize(
    ("name", "folder", "fragment"),
    [
        ("ml-1m", "ok", "checksum"),
        ("ml-latest-small", "gone", "404"),
        ("ml-latest-small", "cut", "closed early"),
        ("ml-latest-small", "portal", "not a whole zip"),
    ],
)
def test_a_failure_leaves_nothing(cfrec, name, folder, fragment):
    with serving() as url:
        cfrec.error(f"download {name} --mirror {url}/{folder}", fragment, "by hand", "--data")
    assert os.listdir() == []


def test_a_missing_folder_does_not_become_a_file(cfrec):
    with serving() as url:
        cfrec.error(f"download ml-latest-small --mirror {url}/ok -o new/", "new/", "missing")
    assert os.listdir() == []


def test_another_file_of_that_name_is_kept(cfrec):
    write("ml-1m.zip", "mine")
    with serving() as url:
        cfrec.error(f"download ml-1m --mirror {url}/ok", "exists")
    assert Path("ml-1m.zip").read_text() == "mine"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls_is_verified(cfrec, monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout k -out c -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("c", "k")
    with serving(tls) as url:
        advice = "CERTIFICATE_VERIFY_FAILED", "SSL_CERT_FILE", "--mirror"
        cfrec.error(f"download ml-latest-small --mirror {url}/ok", *advice)
        monkeypatch.setenv("SSL_CERT_FILE", os.path.abspath("c"))
        cfrec.error(f"download ml-latest-small --mirror {url}/downgrade", "without TLS")
        cfrec(f"download ml-latest-small --mirror {url}/ok")
