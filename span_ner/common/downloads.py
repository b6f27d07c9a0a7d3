"""Fetches a file with a progress bar. It appears only when it is whole and its hash is right."""

import hashlib
import http.client
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

from tqdm import tqdm

from span_ner.common.outputs import atomic_write
from span_ner.errors import UserError

TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 1 << 18


def fetch(url: str, destination: str | Path, sha256: str | None = None) -> Path:
    destination = Path(destination)
    if urlsplit(url).scheme not in ("http", "https"):
        raise UserError(f"{url} is not a web address. It must start with https:// or http://.")
    try:
        with (
            urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response,
            atomic_write(destination, binary=True) as stream,
            tqdm(
                desc=destination.name, total=response.length, unit="B", unit_scale=True
            ) as progress,
        ):
            expected, received, digest = response.length, 0, hashlib.sha256()
            while chunk := response.read(_CHUNK_BYTES):
                if not received and destination.suffix == ".gz" and chunk[:2] != b"\x1f\x8b":
                    raise _failure(url, destination, "the server sent something other than gzip")
                stream.write(chunk)
                digest.update(chunk)
                received += len(chunk)
                progress.update(len(chunk))
            if not received or (expected is not None and received != expected):
                of_expected = f" of {expected:,}" if expected else ""
                raise _failure(url, destination, f"it ended after {received:,}{of_expected} bytes")
            if sha256 is not None and digest.hexdigest() != sha256.lower():
                cause = f"its SHA-256 is {digest.hexdigest()}, and should be {sha256}"
                raise _failure(url, destination, cause)
    except urllib.error.HTTPError as error:
        error.close()
        raise _failure(url, destination, f"the server said {error.code} {error.reason}") from None
    except (OSError, http.client.HTTPException) as error:
        raise _failure(url, destination, str(getattr(error, "reason", error))) from None
    return destination


def _failure(url: str, destination: Path, cause: str) -> UserError:
    return UserError(
        f"Could not download {url}: {cause}. Nothing was kept. "
        f"Try again, or fetch it another way and put it at {destination}."
    )
