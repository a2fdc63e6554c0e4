"""Run a step of a study: `python -S launch.py STEP JSON THREADS`.

The work goes to the run's fork server, which has done the imports already. Where there is none, as
on a cluster node, this process becomes the step. It loads little, since every job pays for that.
"""

import json
import os
import signal
import socket
import sys


def run_on_server(address: str, arguments: list[str]) -> int | None:
    """Return the step's exit status, or None if the server did not start it."""
    request = json.dumps({"arguments": arguments, "environment": dict(os.environ)})
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(address)
            socket.send_fds(server, [b"\0"], [1, 2])
            server.sendall(request.encode() + b"\n")
            if not server.recv(1):
                return None
        except OSError:
            return None
        if status := server.recv(1):
            return status[0]
    print("Error: the job's process was killed", file=sys.stderr)
    return 1


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The server loaded its libraries for one thread, since not all survive a fork with more.
    address = os.environ.get("MLDF_FORK_SERVER") if sys.argv[-1] == "1" else None
    if address and (status := run_on_server(address, sys.argv[1:])) is not None:
        sys.exit(status)
    # -P keeps a stray file in the working folder from standing in for a library.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "mldf.study.steps", *sys.argv[1:]])
