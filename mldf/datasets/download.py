"""Fetching a catalogue file: from the mirror or its address, verified, and whole or not at all.

pooch would leave most of this to be written around it. It retries a 404, ignores Retry-After, has
no cap on the size, replaces a wrong file in place of refusing it, logs a mirror's password, and
stores files that only their owner can read.
"""

import hashlib
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from mldf.core.errors import InputError
from mldf.core.files import DRAFT_PREFIX, atomic_path
from mldf.core.progress import progress
from mldf.datasets.catalogue import REMOTE_FILES, RemoteFile

ATTEMPTS = 4
FIRST_PAUSE = 1.0  # seconds; it doubles after each attempt
LONGEST_PAUSE = 60.0
TIMEOUT = (10.0, 30.0)  # seconds to connect, and of silence while reading
_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}


class _Failure(Exception):
    def __init__(self, reason: str, *, passing: bool = False, pause: float = 0.0) -> None:
        super().__init__(reason)
        self.passing = passing
        self.pause = pause


def fetch(dataset: str, file: str, folder: str | os.PathLike[str] = Path("data")) -> Path:
    """Return the verified file at `folder/dataset/file`, getting it first if it is not there."""
    remote = REMOTE_FILES.get((dataset, file))
    if remote is None:
        raise InputError(f"the catalogue has no file {file!r} for the dataset {dataset!r}")
    target = Path(folder, dataset, file)
    try:
        if not target.exists():
            _get(target, remote, _sources(dataset, file, remote))
        if not _matches(target, remote):
            raise InputError(
                f"{target} is not the catalogue's file (its SHA-256 should be {remote.sha256}); "
                f"delete it to download it again, or replace it with {remote.url}"
            )
    except OSError as error:
        raise InputError(f"cannot store {target}: {error.strerror or error}") from error
    return target


def _sources(dataset: str, file: str, remote: RemoteFile) -> list[Path | str]:
    mirror = os.environ.get("MLDF_DATA_MIRROR", "").strip()
    if not mirror:
        return [remote.url]
    if mirror.lower().startswith(("http://", "https://")):
        return [f"{mirror.rstrip('/')}/{quote(dataset)}/{quote(file)}", remote.url]
    if mirror.lower().startswith("file:"):
        mirror = url2pathname(urlsplit(mirror).path)
    return [Path(mirror, dataset, file).expanduser().absolute(), remote.url]


def _get(target: Path, remote: RemoteFile, sources: list[Path | str]) -> None:
    """Fill `target` from the first source that works.

    Processes may race here without a lock: each has its own draft, and the first to finish wins.
    """
    failures = []
    for source in sources:
        try:
            _get_patiently(source, target, remote)
        except _Failure as failure:
            failures.append(f"{_without_password(source)}: {failure}")
        except FileNotFoundError:
            if not target.exists():  # otherwise the winner has cleared our draft away
                raise
        if target.exists():
            for draft in target.parent.glob(f"{DRAFT_PREFIX}*-{target.name}"):  # killed ones too
                with suppress(OSError):
                    draft.unlink()
            return
    raise InputError(
        f"cannot get {target.name} ({'; '.join(failures)}). Put the file at {target.absolute()} "
        "by hand, or set MLDF_DATA_MIRROR to a folder or URL that has it"
    )


def _get_patiently(source: Path | str, target: Path, remote: RemoteFile) -> None:
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with atomic_path(target) as draft:
                if isinstance(source, Path):
                    _copy(source, draft)
                else:
                    _download(source, draft, remote.size, title=target.name)
                if not _matches(draft, remote):
                    raise _Failure("wrong checksum", passing=isinstance(source, str))
            return
        except _Failure as failure:
            if not failure.passing or attempt == ATTEMPTS:
                raise
            if failure.pause > LONGEST_PAUSE:
                raise _Failure(f"{failure}, try again in {failure.pause:.0f} s") from None
            time.sleep(max(failure.pause, FIRST_PAUSE * 2 ** (attempt - 1)))


def _copy(source: Path, draft: Path) -> None:
    if not (os.access(source, os.R_OK) and source.is_file()):
        raise _Failure("no such file")
    shutil.copyfile(source, draft)


def _download(url: str, draft: Path, size: int, title: str) -> None:
    response = None
    try:
        with requests.get(url, stream=True, timeout=TIMEOUT) as response:
            if response.status_code != 200:
                raise _Failure(
                    f"HTTP {response.status_code}",
                    passing=response.status_code in _PASSING_STATUSES,
                    pause=_requested_pause(response),
                )
            bar = progress(None, title, total=size, unit="B", unit_scale=True)
            with bar, draft.open("wb") as output:
                for block in response.iter_content(1 << 16):
                    bar.update(output.write(block))
                    if output.tell() > size:
                        raise _Failure("longer than the catalogue's file", passing=True)
    except requests.Timeout:
        raise _Failure("timed out", passing=True) from None
    except requests.exceptions.SSLError:
        raise _Failure("no trusted TLS connection") from None
    except requests.ConnectionError:  # which a timeout within the body is raised as, too
        raise _Failure("no connection" if response is None else "stalled", passing=True) from None
    except (requests.exceptions.ChunkedEncodingError, requests.exceptions.ContentDecodingError):
        raise _Failure("cut off", passing=True) from None
    except requests.RequestException as error:
        raise _Failure(type(error).__name__) from None


def _requested_pause(response: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0.0


def _matches(path: Path, remote: RemoteFile) -> bool:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == remote.sha256


def _without_password(source: Path | str) -> str:
    if isinstance(source, Path) or "@" not in source:
        return str(source)
    return f"{source.partition('//')[0]}//{source.rpartition('@')[2]}"
