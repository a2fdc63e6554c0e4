"""A one-node Slurm on loopback, which keeps its key, state and logs in one folder."""

import getpass
import os
import secrets
import shlex
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import psutil

from tests.servers import free_port, stop
from tests.study.samples import wait_until

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "srun")
SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
CONFIG = """\
ClusterName=loopback
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=2
SlurmdParameters=config_overrides
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/jobs.log
MinJobAge=3600
NodeName={host} NodeAddr=127.0.0.1 CPUs={cpus} RealMemory={megabytes}
PartitionName=main Nodes={host} Default=YES MaxTime=1-00:00:00
"""


def missing_programs():
    return [name for name in PROGRAMS if not shutil.which(name, path=SEARCH_PATH)]


@contextmanager
def one_node_slurm(folder):
    """Yield the environment variables that lead Slurm's commands to this cluster."""
    for name in ("bin", "state", "spool"):
        (folder / name).mkdir(parents=True)
    key = folder / "munge.key"
    key.touch(0o600)
    key.write_bytes(secrets.token_bytes(128))
    config = CONFIG.format(
        folder=folder,
        host=socket.gethostname().partition(".")[0],
        user=getpass.getuser(),
        controller_port=free_port(),
        node_port=free_port(),
        cpus=os.cpu_count(),
        megabytes=psutil.virtual_memory().total // 2**20,
    )
    (folder / "slurm.conf").write_text(config)
    variables = {"SLURM_CONF": str(folder / "slurm.conf")}
    # Snakemake's plugin takes that variable away from srun, which would look for another cluster.
    srun = shlex.join(["env", f"SLURM_CONF={folder}/slurm.conf", shutil.which("srun")])
    (folder / "bin/srun").write_text(f'#!/bin/sh\nexec {srun} "$@"\n')
    (folder / "bin/srun").chmod(0o755)
    variables["PATH"] = f"{folder}/bin{os.pathsep}{os.environ['PATH']}"
    settings = os.environ | variables

    with ExitStack() as daemons:

        def launch(name, *arguments):
            log = daemons.enter_context((folder / f"{name}.log").open("w"))
            command = [shutil.which(name, path=SEARCH_PATH), *arguments]
            daemons.callback(stop, psutil.Popen(command, env=settings, stdout=log, stderr=log))

        def is_idle():
            asked = ["sinfo", "--noheader", "--format=%T"]
            return subprocess.run(asked, env=settings, capture_output=True).stdout == b"idle\n"

        files = {"key-file": key, "socket": "munge.socket", "pid-file": "munged.pid"}
        files |= {"seed-file": "munged.seed"}
        launch("munged", "--foreground", *(f"--{k}={folder / v}" for k, v in files.items()))
        wait_until((folder / "munge.socket").exists, 20)
        launch("slurmctld", "-D")
        launch("slurmd", "-D")
        wait_until(is_idle, 60)
        # No job may outlive the cluster.
        daemons.callback(subprocess.run, ["scancel", "--partition=main"], env=settings)
        yield variables


def finished_jobs(folder):
    """Each job's fields, from the controller's log."""
    lines = (folder / "jobs.log").read_text().splitlines()
    return [dict(field.partition("=")[::2] for field in line.split()) for line in lines]
