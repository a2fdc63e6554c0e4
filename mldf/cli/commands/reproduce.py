"""`mldf reproduce`."""

import os
import signal
import sys
from itertools import takewhile
from pathlib import Path

import click

from mldf.core.errors import InputError

# Nothing is written until the jobs start, so until then Ctrl-C may end the process without a word.
# Python would print a traceback from the midst of an import. The workflow restores its handler.
_SNAKEMAKE = """\
import signal, sys
if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
sys.argv[0] = "snakemake"
from snakemake.cli import main
try:
    main()
except KeyboardInterrupt:
    sys.exit(128 + signal.SIGINT)
"""


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument(
    "arguments", nargs=-1, type=click.UNPROCESSED, metavar="[CONFIG] [SNAKEMAKE OPTIONS]"
)
def reproduce(arguments: tuple[str, ...]) -> None:
    """Run a study in the current folder.

    CONFIG is a YAML file, or `paper` for the full study. Without it, the default study runs on
    the built-in data. Results go to reports/<study>/, and to MLflow. Options go to Snakemake:

    \b
      mldf reproduce mine.yaml --cores 4
      mldf reproduce paper --dry-run
      mldf reproduce --config study=mine "datasets=[yeast]" repeats=3
      mldf reproduce mine.yaml --config retry_failed=true
    """
    from mldf.study.config_files import DEFAULT_CONFIG, WORKFLOW

    configs = list(takewhile(lambda argument: not argument.startswith("-"), arguments))
    rest = arguments[len(configs) :]
    if len(configs) > 1:
        raise click.UsageError(f"Give one config file, not {len(configs)}.")
    options = ["--snakefile", str(WORKFLOW / "Snakefile")]
    for config in configs:
        path = Path(config)
        if not path.is_file():
            path = DEFAULT_CONFIG.with_name("paper.yaml")
            if config != "paper":
                raise InputError(f"There is no config file {config}; the full study is `paper`")
        options += ["--configfile", str(path)]
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # while the new Python starts
    os.execv(sys.executable, [sys.executable, "-P", "-c", _SNAKEMAKE, *options, *rest])
