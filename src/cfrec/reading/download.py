"""Fetching a MovieLens zip, verified, whole or not at all."""

import hashlib
import http.client
import os
import shutil
import ssl
import tempfile
import urllib.error
import urllib.request
import zipfile
import zlib
from typing import IO, Any

from cfrec import progress
from cfrec.errors import DataError, UsageError, named
from cfrec.files import check_targets, replacing
from cfrec.reading.editions import EDITIONS
from cfrec.version import __version__

MAX_BYTES = 2 << 30


def fetch(name: str, path: str, mirror: str) -> bool:
    """Put an edition's zip at `path`. False if it was there already."""
    if not mirror.startswith(("https://", "http://")):
        raise UsageError(f"{named('mirror')} must start with https:// or http://.")
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if _fault(name, file):
                raise DataError(
                    f"{path} exists and is not {name}. Move it, or use {named('output')}."
                )
        return False
    check_targets([path])
    url = f"{mirror.rstrip('/')}/{name}.zip"
    with replacing(path) as target, tempfile.TemporaryFile() as draft:
        try:
            _copy(url, draft)
            fault = _fault(name, draft)
        except (OSError, ValueError, http.client.HTTPException) as error:
            fault = _reason(error)
        if fault:
            raise DataError(
                f"Cannot download {url}: {fault}. A zip fetched by hand works as it is: "
                f"cfrec recommend {named('data', f'{name}.zip')} {named('user', 1)}"
            )
        draft.seek(0)
        shutil.copyfileobj(draft, target)
    return True


def _reason(error: Exception) -> str:
    reason = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(reason, ssl.SSLCertVerificationError):
        return (
            f"{reason}. If you trust who signed the certificate, such as your company's proxy, "
            "set SSL_CERT_FILE to a file that holds theirs; "
            f"or name another server with {named('mirror')}"
        )
    return f"HTTP {error.code} {reason}" if hasattr(error, "code") else str(reason)


def _copy(url: str, target: IO[bytes]) -> None:
    verified = urllib.request.HTTPSHandler(context=ssl.create_default_context())
    request = urllib.request.Request(url, headers={"User-Agent": f"cfrec/{__version__}"})
    with urllib.request.build_opener(verified, _StaySecure).open(request, timeout=30) as response:
        size = response.length
        with progress.task("Downloading", size, "B") as advance:
            while block := response.read(1 << 16):
                target.write(block)
                advance(len(block))
                if max(size or 0, target.tell()) > MAX_BYTES:
                    raise ValueError("it is far larger than any MovieLens edition")
    if size is not None and target.tell() < size:
        raise ValueError("the connection closed early")


def _fault(name: str, file: Any) -> str | None:
    file.seek(0)
    if checksum := EDITIONS[name]:
        algorithm, expected = checksum.split(":")
        digest = hashlib.file_digest(file, algorithm).hexdigest()
        problem = f"its {algorithm} checksum is {digest}, not {expected}"
        return problem if digest != expected else None
    try:
        return "the zip is damaged" if zipfile.ZipFile(file).testzip() else None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        return "it is not a whole zip file"


class _StaySecure(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, request: Any, *rest: Any) -> Any:
        if request.type == "https" and not rest[-1].startswith("https:"):
            raise ValueError("it redirects to an address without TLS")
        return super().redirect_request(request, *rest)
