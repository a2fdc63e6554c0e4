from pathlib import Path

from docs.generate import api, commands, config
from mldf.core.files import write_text

ROOT = Path(__file__).parents[2]


def pages() -> dict[Path, str]:
    return {
        ROOT / "docs/reference/api.md": api.page(),
        ROOT / "docs/reference/commands.md": commands.page(),
        ROOT / "config/README.md": config.page(ROOT / "config/README.md"),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        write_text(path, text)
