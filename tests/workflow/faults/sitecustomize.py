"""Python runs this in every process of a workflow that has this folder on its path.

It puts one dataset on a loopback server into the catalogue, and springs the faults that a test
cannot time from outside.
"""

import json
import os
import resource
import signal
import sys

from mldf.datasets import catalogue

catalogue.CATALOGUE["ponds"] = catalogue.Entry("ponds", **json.loads(os.environ["PONDS_ENTRY"]))
catalogue.REMOTE_FILES["ponds", "ponds.csv"] = catalogue.RemoteFile(
    **json.loads(os.environ["PONDS_FILE"])
)
command = " ".join(sys.orig_argv)

# Writes fail in a process once it opens a file to write whose path holds this.
if cramped := os.environ.get("FULL_DISK_IN"):

    def fill_disk(event, arguments):
        if event == "open" and "w" in str(arguments[1]) and cramped in str(arguments[0]):
            resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))

    sys.addaudithook(fill_disk)

# The whole workflow is killed in the midst of logging a split's scores.
if os.environ.get("KILL_WHILE_LOGGING") and "follow.py" in command:
    from sqlalchemy import Engine, event

    @event.listens_for(Engine, "after_cursor_execute")
    def kill(connection, cursor, statement, parameters, *_):
        if statement.startswith("INSERT INTO params") and "n_train" in str(parameters):
            os.killpg(0, signal.SIGKILL)
