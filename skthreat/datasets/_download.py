"""Fetching a published file once, and proving that it is the right one."""

import hashlib
import http.client
import os
import urllib.request
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..exceptions import DownloadError
from ..utils import atomic_write, cache_folder

_HOST = "https://raw.githubusercontent.com"
_MAX_BYTES = 105_000_000  # GitHub takes no file over 100 MiB.
_TIMEOUT_SECONDS = 30


class PublishedFile(NamedTuple):
    """A file at one commit of a repository on GitHub."""

    repository: str
    commit: str
    path: str
    checksum: str  # "sha256:" and the digest, or "git:" and the id of the blob.


def fetch_file(file: PublishedFile, download_if_missing: bool) -> Path:
    """Return the path of a checked copy in the cache."""
    target = cache_folder("datasets") / f"{file.commit[:8]}-{PurePosixPath(file.path).name}"
    if target.is_file() and _matches(target.read_bytes(), file.checksum):
        return target
    host = os.environ.get("SKTHREAT_DATA_MIRROR") or _HOST
    url = f"{host.rstrip('/')}/{file.repository}/{file.commit}/{file.path}"
    cure = f"You can download it elsewhere and save it as {target}."
    if not download_if_missing:
        raise DownloadError(
            f"The cache has no intact copy of {url}, and download_if_missing is False. {cure}"
        )
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as reply:
            content = reply.read(_MAX_BYTES)
    except (OSError, http.client.HTTPException) as error:
        raise DownloadError(f"Could not download {url}: {error}. {cure}") from error
    if not _matches(content, file.checksum):
        raise DownloadError(
            f"{url} does not have the published file's checksum, and was not kept. It was cut "
            f"short or changed on the way. {cure}"
        )
    with atomic_write(target) as copy:
        copy.write(content)
    return target


def _matches(content: bytes, checksum: str) -> bool:
    kind, digest = checksum.split(":")
    if kind == "git":
        return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest() == digest
    return hashlib.sha256(content).hexdigest() == digest
