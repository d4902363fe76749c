"""Running zfd as a user does."""

import os
import subprocess
from contextlib import contextmanager

from bench.measuring import ZFD


def zfd(*arguments, **options):
    """Run a command that must succeed, and return what it printed."""
    done = _run(arguments, **options)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout


def called(*arguments):
    """Run a command in this process, which saves its start-up, and return what it printed."""
    from typer.testing import CliRunner

    from zfd.cli.main import app

    words = list(map(str, arguments))
    done = CliRunner().invoke(app, words, env={"COLUMNS": "200"}, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def refusal(*arguments, **options):
    """Run a command that must fail, and return its one message."""
    done = _run(arguments, **options)
    assert done.returncode != 0
    assert len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


@contextmanager
def running(*arguments, **options):
    """Start a command, and make sure that it has ended afterwards."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([ZFD, *map(str, arguments)], **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def _run(arguments, **options):
    env = os.environ | {"COLUMNS": "200"} | options.pop("env", {})
    command = [ZFD, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=400, env=env, **options)
