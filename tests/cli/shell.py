"""Running the commands, and a table to run them on."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

from mldf.cli import main

FORMS = Path(__file__).parents[1] / "datasets/forms"
BIRDS = ["heron", "coot", "teal"]
QUICK = ("--method", "rf-pct", "-j", 1)


def mldf(*arguments, status=0):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def refusal(*arguments):
    """The one line of a command that fails, prints no result and changes no file."""
    before = _files()
    done = mldf(*arguments, status=1)
    assert done.stdout == "" and done.stderr.count("\n") == 1
    assert _files() == before
    return done.stderr


def _files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def facts(*arguments):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(mldf(*arguments, "--json").stdout, parse_constant=refuse)


def predictions(*arguments):
    written = io.BytesIO(mldf("predict", *arguments).stdout_bytes)
    return pd.read_csv(written, dtype={"id": str})


def ponds(n_rows, seed):
    rng = np.random.default_rng(seed)
    depth, flow, noise = rng.normal(size=(3, n_rows)).round(2)
    soil = rng.choice(["clay", "peat", "sand"], n_rows)
    return pd.DataFrame(
        {
            "id": [f"{row:03}" for row in range(n_rows)],
            "depth": np.where(np.arange(n_rows) % 10 == 9, np.nan, depth),
            "soil": soil,
            "flow": flow,
            "heron": (depth + noise / 2 > 0).astype(int),
            "coot": (flow + noise / 2 > 0.5).astype(int),
            "teal": (soil == "peat").astype(int),
        }
    )


def with_tags(frame):
    tags = ["|".join(bird for bird in BIRDS if row[bird]) for _, row in frame.iterrows()]
    return frame.drop(columns=BIRDS).assign(birds=tags)
