"""The one way to run a command or a function, time it and watch its memory."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).resolve().parents[1]
CORES = 2
MASTER = f"--master=local[{CORES}]"

_SAMPLE_SECONDS = 0.2
_SUBMITTING = {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "PYSPARK_PYTHON": sys.executable,
}


@dataclass
class Usage:
    """Memory is the most that was resident: in all the processes, and in the largest worker."""

    seconds: float = 0.0
    processor_seconds: float = 0.0
    peak_bytes: int = 0
    worker_bytes: int = 0
    used_java: bool = False
    printed: str = ""


def watched(work: Callable[[], object], root: psutil.Process | None = None) -> Usage:
    """What `root`, by default this process, and its descendants use while `work` runs."""
    process, usage, done = root or psutil.Process(), Usage(), threading.Event()

    def sample() -> None:
        pause = _SAMPLE_SECONDS / 4  # sooner at first, for a command that is soon over
        while not done.wait(pause):
            _sample(process, usage)
            pause = min(1.5 * pause, _SAMPLE_SECONDS)

    sampler = threading.Thread(target=sample)
    sampler.start()
    used, began = _processor_seconds(), time.perf_counter()
    try:
        work()
        usage.seconds = time.perf_counter() - began
    finally:
        done.set()
        sampler.join()
    usage.processor_seconds = _processor_seconds() - used
    _sample(process, usage)
    return usage


def run(*arguments: object, environment: dict[str, str] | None = None) -> Usage:
    """Run a command to its end. If it fails, the error holds the last that it said."""
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        command = psutil.Popen(
            list(map(str, arguments)),
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=log,
            env=os.environ | (environment or {}),
        )
        starting = time.perf_counter() - began
        try:
            usage = watched(command.communicate, command)
        finally:
            kill(command)
        printed.seek(0)
        log.seek(0)
        if command.returncode:
            raise RuntimeError(f"exit code {command.returncode}: {log.read()[-1000:].strip()}")
        usage.seconds += starting
        usage.printed = printed.read()
    return usage


def kpe(*arguments: object) -> Usage:
    return run(sys.executable, "-m", "kpe_spark", *arguments)


def submit(command: str, *arguments: object) -> Usage:
    spark = ["spark-submit", MASTER, "--properties-file", CHECKOUT / "conf" / "spark-laptop.conf"]
    return run(*spark, CHECKOUT / "jobs" / f"{command}.py", *arguments, environment=_SUBMITTING)


def running_seconds(output: Path) -> float:
    """Those of the job that wrote a Parquet folder, without the start of its Spark session."""
    return json.loads((output / "_summary.json").read_text())["running_seconds"]


def own_peak_bytes() -> int:
    """The most that this process has held, which no sampling can miss."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def kill(root: psutil.Process) -> None:
    for process in _family(root):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def python_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss if "python" in process.name() else 0
    except psutil.NoSuchProcess:
        return 0


def _sample(root: psutil.Process, usage: Usage) -> None:
    family, total = _family(root), 0
    for process in family:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
            usage.used_java |= process.name() == "java"
    usage.peak_bytes = max(usage.peak_bytes, total)
    usage.worker_bytes = max([usage.worker_bytes, *map(python_bytes, family[1:])])


def _processor_seconds() -> float:
    total = 0.0
    for process in _family(psutil.Process()):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def _family(root: psutil.Process) -> list[psutil.Process]:
    try:
        return [root, *root.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []
