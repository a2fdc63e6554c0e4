"""Finding a pretrained encoder's files, in a folder or on the Hugging Face hub."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple, Self

from mldf.core.errors import InputError
from mldf.tables.cells import show

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)


class Source(NamedTuple):
    """A folder, or one revision of a repository on the hub."""

    name: str  # as the user gave it
    folder: str  # absolute; empty for the hub
    revision: str  # the hub's commit; empty for a folder, or for the latest

    @classmethod
    def find(cls, name: str, revision: str = "") -> Self:
        """A folder of this name comes first. Only a name of the hub's form is sent to it."""
        if name and (folder := Path(name).expanduser()).is_dir():
            return cls(name, str(folder.resolve()), "")
        if not _HUB_NAME.fullmatch(name):
            raise InputError(f"the text encoder {show(name)} is missing: there is no such folder")
        # The client keeps a file in a folder named after its commit.
        return cls(name, "", revision or cls(name, "", "").needed("tokenizer.json").parent.name)

    def file(self, name: str) -> Path | None:
        """Return the file, after downloading it if need be, or None if the encoder has none."""
        if self.folder:
            return path if (path := Path(self.folder, name)).is_file() else None
        from huggingface_hub import constants, errors, hf_hub_download

        try:
            return Path(hf_hub_download(self.name, name, revision=self.revision or None))
        except errors.RemoteEntryNotFoundError:
            return None
        except (OSError, errors.HFValidationError, errors.EntryNotFoundError) as error:
            # A mirror of the hub answers a plain 404, and offline there is only what is cached.
            status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
            if self.revision and (status == 404 or constants.HF_HUB_OFFLINE):
                return None
            cause = str(error.__cause__ or error).strip().splitlines()[0]
            raise InputError(
                f"the text encoder {show(self.name)} is missing: it is no folder, and its {name} "
                f"could not be downloaded from the Hugging Face hub ({cause})"
            ) from error

    def needed(self, name: str) -> Path:
        if (path := self.file(name)) is None:
            where = self.folder or "the hub's copy; with HF_HUB_OFFLINE, only the cache counts"
            raise InputError(
                f"the text encoder {show(self.name)} is missing its file {name} in {where}"
            )
        return path

    def settings(self, name: str) -> dict[str, Any]:
        """Return a JSON file's contents, which are empty if there is no such file."""
        try:
            return dict(json.loads(path.read_bytes())) if (path := self.file(name)) else {}
        except (json.JSONDecodeError, UnicodeError, TypeError) as error:
            raise InputError(
                f"the text encoder {show(self.name)} has a damaged {name}: {error}"
            ) from None
