"""A real Slurm cluster of one node on 127.0.0.1, with a munge key of its own."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from bench.measuring import free_port
from bench.serving import wait_until

PROGRAMS = "munged", "mungekey", "slurmctld", "slurmd", "sbatch"
CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}
SlurmdSpoolDir={home}
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmdParameters=config_overrides
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=short Nodes={host} Default=YES MaxTime=10
"""


@contextmanager
def cluster():
    """Yield the environment in which Slurm's commands reach the cluster."""
    path = f"{os.environ['PATH']}:/usr/sbin"
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=path)]:
        pytest.skip(f"no {missing[0]}; Debian has slurmctld, slurmd, slurm-client and munge")
    pytest.importorskip("submitit")
    host = socket.gethostname().partition(".")[0]
    if f"127.0.0.1 {host}" not in _known_hosts():
        pytest.skip(f"Slurm listens on the address of {host}, which is not 127.0.0.1 here")
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        config, ports = Path(home, "slurm.conf"), (free_port(), free_port())
        config.write_text(CONFIG.format(host=host, user=getpass.getuser(), home=home, ports=ports))
        env = os.environ | {"SLURM_CONF": str(config), "PATH": path}

        def ask(*command):
            return subprocess.run(command, env=env, capture_output=True, text=True).stdout

        def start(*command):
            log = stack.enter_context(Path(home, f"{command[0]}.log").open("w"))
            process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.terminate)

        Path(home).chmod(0o755)
        ask("mungekey", f"--keyfile={home}/munge.key")
        files = (f"--{name}-file={home}/munge.{name}" for name in ("key", "pid", "seed"))
        start("munged", "--foreground", f"--socket={home}/munge.socket", *files)
        wait_until(Path(home, "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_until(lambda: ask("sinfo", "--noheader", "--format=%t").strip() == "idle")
        yield env


def _known_hosts():
    rows = (line.split() for line in Path("/etc/hosts").read_text().splitlines())
    return [f"{row[0]} {name}" for row in rows for name in row[1:]]
