"""MLflow is written by one follower process on the main host, and never by a job."""

import atexit
import subprocess


@cache
def follower():
    return subprocess.Popen([*PYTHON, SCRIPTS / "follow.py", FOLDER], stdin=subprocess.PIPE)


def last_sync():
    """At exit and not `onsuccess`, which does not fire when there is nothing to do."""
    executed = workflow.executor_plugin is not None and not workflow.dryrun
    if not (workflow.is_main_process and executed and PLAN.exists()):
        return
    try:
        follower().communicate()
    except KeyboardInterrupt:
        follower().kill()


atexit.register(last_sync)


onstart:
    lock_study()
    follower()
