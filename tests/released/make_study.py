"""Make study/reports/kept. Run it with the Python of an installation of commit 87bfadc.

The logs, the figures and the larger files of digit-traits are left out, to keep the folder small.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).with_name("study")


def write_ponds(path):
    random = np.random.RandomState(0)
    lines = ["depth,flow,bank,heron,teal,rail"]
    for depth, flow in random.rand(40, 2).round(3):
        bank = random.choice(["mud", "reeds", "sand"])
        lines.append(f"{depth},{flow},{bank},{depth > 0.5},{flow > 0.5},{bank == 'reeds'}")
    path.write_text("\n".join(lines).replace("True", "1").replace("False", "0") + "\n")


if __name__ == "__main__":
    shutil.rmtree(HERE / "reports", ignore_errors=True)
    write_ponds(HERE / "ponds.csv")
    with tempfile.TemporaryDirectory() as scratch:
        work = shutil.copytree(HERE, Path(scratch, "work"))
        command = [Path(sys.executable).with_name("mldf"), "reproduce", "study.yaml"]
        subprocess.run(command, cwd=work, check=True)
        left_out = shutil.ignore_patterns(".lock", "logs", "figures", "digit-traits.npz")
        shutil.copytree(work / "reports", HERE / "reports", ignore=left_out)
        if len(sys.argv) > 1:  # a place for the whole working folder
            shutil.copytree(work, sys.argv[1])
