# What lasts for a whole run: the lock, the fork server, and the one process that writes MLflow.

import atexit
import signal
import socket
import subprocess
import tempfile
import time
from importlib.metadata import distribution

from filelock import FileLock, Timeout

import mldf
from mldf.core.files import DRAFT_PREFIX
from mldf.study.checks import notices

STARTED = time.time()
STUDY_LOCK = FileLock(PLAN.folder / ".lock", thread_local=False)
# Snakemake sets these for each job.
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in "OMP GOTO OPENBLAS MKL NUMEXPR".split()]
DEFAULT_RATE_LIMIT = (100, 1)  # Snakemake's jobs per seconds, which no flag turns off


def start_helper(*arguments, **options):
    """Start a Python that ignores Ctrl-C, and that ends when its standard input closes."""
    # -P keeps a stray file in the working folder from standing in for a library.
    command = ["sh", "-c", 'trap "" INT; exec "$@"', "sh", sys.executable, "-P", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, **options)


def end_helper(process):
    try:
        process.communicate()
    except KeyboardInterrupt:
        process.kill()


@cache
def follower():
    return start_helper(SCRIPTS / "follow.py", FOLDER)


def start_fork_server():
    """Only on Linux: the system libraries of macOS do not survive a fork once they are in use."""
    if sys.platform != "linux" or USES_CONDA or not workflow.local_exec:
        return
    folder = tempfile.TemporaryDirectory(prefix="mldf-")  # which only this user can enter
    atexit.register(folder.cleanup)
    with socket.socket(socket.AF_UNIX) as listener, suppress(OSError):  # jobs can do without it
        listener.bind(str(Path(folder.name, "jobs")))
        listener.listen(socket.SOMAXCONN)
        server = start_helper(
            *("-m", "mldf.study.fork_server", str(listener.fileno())),
            pass_fds=[listener.fileno()],
            env=os.environ | dict.fromkeys(THREAD_VARIABLES, "1"),
        )
        atexit.register(end_helper, server)
        os.environ.update(MLDF_FORK_SERVER=listener.getsockname())


def share_package_with_conda():
    """The environment holds the libraries. mldf itself is the one that planned the run."""
    records = Path(distribution("mldf").locate_file("")).glob("mldf-*.dist-info")
    CONDA_PATH.mkdir(exist_ok=True)
    for link in CONDA_PATH.iterdir():
        link.unlink()
    for target in (Path(mldf.__file__).parent, *records):
        (CONDA_PATH / target.name).symlink_to(target.absolute())


def prepare_folder():
    try:
        # Unlike Snakemake's lock, this one ends with the process, however that ends.
        STUDY_LOCK.acquire(blocking=False)
    except Timeout:
        sys.exit(f"Error: another run is at work in {FOLDER}; wait for it, or choose another study")
    # Marked first, so that even a kill leaves no report that passes for current.
    mark_out_of_date(FOLDER, "A later run has started, and has not finished.")
    for draft in list(PLAN.folder.rglob(f"{DRAFT_PREFIX}*")):  # of jobs that were killed
        if draft.is_file():
            draft.unlink(missing_ok=True)
    store.write_plan(store.plan_path(FOLDER), PLAN.manifest)
    stamps().remove_superseded()
    # Snakemake fails a job whose input is dated after its output, as in a copy from a fast clock.
    downloads = [path for name in PLAN.datasets for path in PLAN.downloads(name)]
    for path in [*stamps().root.rglob("*"), *downloads]:
        with suppress(OSError):
            if path.stat().st_mtime > time.time():
                os.utime(path)


def last_sync():
    """At exit and not `onsuccess`, which does not fire when there is nothing to do."""
    executed = workflow.executor_plugin is not None and not IS_DRY_RUN
    if IS_MAIN and executed and store.plan_path(FOLDER).exists():
        end_helper(follower())


def errors_in_logs():
    logs = [path for path in Path(FOLDER, "logs").rglob("*.log") if path.stat().st_mtime > STARTED]
    lines = (line for path in logs for line in path.read_text(errors="replace").splitlines())
    return list(dict.fromkeys(line for line in lines if line.startswith("Error: ")))


def drop_default_rate_limit():
    """With a limit, each finished job leaves a timer that wakes the scheduler every second.

    A long study would so spend a core on scheduling. A limit that the user sets stays.
    """
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and (limiter.max_jobs, limiter.timespan) == DEFAULT_RATE_LIMIT:
        workflow.scheduler.job_rate_limiter = None


def interrupt(*_):
    """In the midst of starting its event loop, Snakemake would report Ctrl-C as a crash."""
    logger.addFilter(lambda record: "Traceback" not in record.getMessage())
    raise KeyboardInterrupt


atexit.register(last_sync)
os.environ.pop("MLDF_FORK_SERVER", None)  # another run's


onstart:
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    try:
        prepare_folder()
        if USES_CONDA:
            share_package_with_conda()
    except OSError as error:
        sys.exit(f"Error: {error}")
    drop_default_rate_limit()
    start_fork_server()
    follower()


onsuccess:
    for notice in notices(PLAN):
        logger.warning(notice)
    if (PLAN.folder / "index.html").exists() and not is_out_of_date(FOLDER):
        logger.info(f"The report is {FOLDER}/index.html")


onerror:
    # The other jobs went on after the failure, and its cause has scrolled away.
    errors = errors_in_logs()
    for line in errors:
        logger.error(line)
    with suppress(OSError):  # a full disk; the mark from the start remains
        mark_out_of_date(FOLDER, " ".join(["A later run failed.", *errors]))
