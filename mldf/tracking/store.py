"""Where MLflow keeps its data, and the care that a SQLite store needs before MLflow opens it."""

import os
import re
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, make_url

from mldf.core.errors import InputError

_ARTIFACTS = "mlruns/mldf"
_ARTIFACT_ROOT = re.compile(rf"file://.*/{_ARTIFACTS}(?=/|$)")
_ARTIFACT_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
}


def set_environment() -> None:
    """Keep MLflow from calling out, chattering, or retrying for minutes. Precedes its import."""
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
    defaults = {
        "MLFLOW_LOGGING_LEVEL": "CRITICAL",
        "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
        "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
        "MLFLOW_HTTP_RESPECT_RETRY_AFTER_HEADER": "false",
        "MLFLOW_UV_AUTO_DETECT": "false",  # a model would take the working folder's uv.lock along
        # A pooled connection would go on using a database file that has been deleted.
        "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)


@dataclass(frozen=True)
class Location:
    uri: str
    file: Path | None = None  # SQLite stores only

    @classmethod
    def from_environment(cls) -> "Location":
        uri = os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db"
        if not uri.startswith("sqlite:///"):
            if uri.startswith(("file:", "sqlite:")) or not re.match(r"[\w+-]+://|databricks$", uri):
                raise InputError(
                    f"MLFLOW_TRACKING_URI is {cls(uri)}; it must name a database or a server, "
                    "as in sqlite:///mlflow.db or http://127.0.0.1:5000"
                )
            return cls(uri)
        url = make_url(uri)
        if url.database in (None, "", ":memory:"):
            raise InputError(f"MLFLOW_TRACKING_URI is {uri}; it must name a database file")
        # Absolute, since MLflow caches stores by address, and two folders must share one lock.
        file = Path(str(url.database)).resolve()
        if "?" in str(file):  # the address would end there, and name another file
            raise InputError(
                f"MLflow cannot open {file}, whose path holds a question mark: "
                "rename the folder, or set MLFLOW_TRACKING_URI"
            )
        return cls(url.set(database=str(file)).render_as_string(), file)

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://", "databricks"))

    @property
    def artifact_root(self) -> str | None:
        """Beside a SQLite store. Any other store decides for itself."""
        return (self.file.parent / _ARTIFACTS).as_uri() if self.file else None

    def __str__(self) -> str:
        return str(self.file) if self.file else hide_passwords(self.uri)


def hide_passwords(text: str) -> str:
    return re.sub(r"(://[^/:@\s]*):[^/\s]*@", r"\1:***@", text)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock that the system releases if this process dies."""
    lock = FileLock(path)
    try:
        lock.acquire(timeout=5)
    except Timeout:
        print(f"Waiting for another process to release {path}", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def prepare_sqlite(file: Path, artifact_root: str, create_tables: Callable[[str], None]) -> None:
    """Create a store that is missing, or follow one that has moved. The caller holds the lock."""
    # Whoever connects to a deleted store, such as a running UI, leaves an empty file.
    if not file.exists() or file.stat().st_size == 0:
        _create(file, create_tables)
    else:
        _follow_move(file, artifact_root)


def _create(file: Path, create_tables: Callable[[str], None]) -> None:
    """MLflow's migrations cannot be resumed, so they run on a draft that is then renamed."""
    draft = file.with_name(f"{file.name}.draft")
    draft.write_bytes(b"")
    # SQLite would replay the journal of a killed writer into the new database.
    for database in (file, draft):
        for suffix in ("-journal", "-wal", "-shm"):
            Path(f"{database}{suffix}").unlink(missing_ok=True)
    create_tables(URL.create("sqlite", database=str(draft)).render_as_string())
    draft.replace(file)


def _follow_move(file: Path, artifact_root: str) -> None:
    """Point our artifact paths, which are absolute, at where the store is now.

    MLflow has no call for this. Paths that others chose are left as they are.
    """
    with closing(sqlite3.connect(file, timeout=20)) as database, database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone():
            return
        locations = database.execute("SELECT artifact_location FROM experiments").fetchall()
        roots = {match[0] for (path,) in locations if (match := _ARTIFACT_ROOT.match(path or ""))}
        for old in roots - {artifact_root}:
            for table, column in _ARTIFACT_COLUMNS.items():
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column} || '/', :old || '/') = 1",
                    {"old": old, "new": artifact_root},
                )
