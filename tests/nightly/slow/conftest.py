"""Real servers, each bound to loopback and ended by the id of its own process group."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pyspark
import pytest
from pyarrow import fs

HOST = "127.0.0.1"
SPARK_HOME = Path(pyspark.__file__).parent
DRIVER_SETTINGS = {
    "spark.driver.host": HOST,
    "spark.driver.bindAddress": HOST,
    "spark.ui.enabled": "false",
    "spark.executor.memory": "512m",
    "spark.executor.cores": "1",
}


class Cluster(NamedTuple):
    url: str
    folder: Path
    workers: list[subprocess.Popen]

    def submit(self, script: Path, *arguments: object, **settings: object) -> list[str]:
        """The command line of a job. In `settings`, `_` stands for a dot."""
        given = DRIVER_SETTINGS | {name.replace("_", "."): it for name, it in settings.items()}
        options = [f"--conf={name}={value}" for name, value in given.items()]
        command = [SPARK_HOME / "bin/spark-submit", f"--master={self.url}", *options, script]
        return list(map(str, [*command, *arguments]))


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [it.getsockname()[1] for it in held]


def wait_until(is_ready: Callable[[], object], seconds: int = 300) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if is_ready():
                return
        time.sleep(0.3)
    pytest.fail("a server did not start; its log is in the test's temporary folder")


@contextmanager
def server(command: list, log: Path, environment: dict) -> Iterator[subprocess.Popen]:
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=log.parent,
            env={name: str(value) for name, value in environment.items()},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(autouse=True)
def spark_home(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("SPARK_HOME", str(SPARK_HOME))


@pytest.fixture(scope="session")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    """A master and two workers, with a Spark of their own and none of our environment."""
    folder = tmp_path_factory.mktemp("cluster")
    home = folder / "spark"
    for part in ("bin", "jars", "python/lib"):
        shutil.copytree(SPARK_HOME / part, home / part)
    environment = {
        "PATH": f"{Path(shutil.which('java')).resolve().parent}:/usr/bin:/bin",
        "HOME": folder,
        "SPARK_HOME": home,
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_IP": HOST,
        "SPARK_LOCAL_DIRS": folder,
        "SPARK_DAEMON_MEMORY": "256m",
        "SPARK_DAEMON_JAVA_OPTS": "-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1",
    }
    port, page = free_ports(2)
    url = f"spark://{HOST}:{port}"

    def start(role: str, log: str, *options: object):
        name = f"org.apache.spark.deploy.{role.lower()}.{role}"
        command = [home / "bin/spark-class", name, "--host", HOST, *options]
        return servers.enter_context(server(command, folder / f"{log}.log", environment))

    def workers_alive() -> int:
        with urllib.request.urlopen(f"http://{HOST}:{page}/json/") as answer:
            return (
                json.load(answer)["aliveworkers"]
                if answer.headers.get_content_type() != "text/html"
                else 0
            )

    with ExitStack() as servers:
        start("Master", "master", "--port", port, "--webui-port", page)
        options = ("--cores", 1, "--memory", "1g", "--webui-port", 0)
        workers = [
            start("Worker", name, *options, "--work-dir", folder / name, url) for name in "ab"
        ]
        wait_until(lambda: workers_alive() == 2)
        yield Cluster(url, folder, workers)
    shutil.rmtree(home)


@pytest.fixture
def connect_url(tmp_path: Path) -> Iterator[str]:
    (port,) = free_ports(1)
    settings = DRIVER_SETTINGS | {
        "spark.connect.grpc.binding.address": HOST,
        "spark.connect.grpc.binding.port": port,
    }
    command = [
        SPARK_HOME / "bin/spark-submit",
        "--master=local[2]",
        *(f"--conf={name}={value}" for name, value in settings.items()),
        "--class=org.apache.spark.sql.connect.service.SparkConnectServer",
        "spark-internal",
    ]
    with server(command, tmp_path / "connect.log", dict(os.environ)):
        wait_until(lambda: socket.create_connection((HOST, port)).close() or True)
        yield f"sc://{HOST}:{port}"


@pytest.fixture
def bucket(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[fs.SubTreeFileSystem]:
    """`s3://posts` on SeaweedFS, with the variables by which pyarrow and deltalake find it."""
    if not (weed := shutil.which("weed")):
        pytest.skip("needs SeaweedFS: micromamba create -p FOLDER -c conda-forge seaweedfs")
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    endpoint = f"http://{HOST}:{ports['s3.port']}"
    variables = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ALLOW_HTTP": "true",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    (folder := tmp_path / "store").mkdir()
    command = [
        *(weed, "server", f"-dir={folder}", f"-ip={HOST}", f"-ip.bind={HOST}"),
        *("-s3", "-s3.port.iceberg=0", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"),
        *("-volume.max=32", *(f"-{name}={port}" for name, port in ports.items())),
    ]
    with server(command, folder / "weed.log", variables):
        wait_until(lambda: socket.create_connection((HOST, ports["s3.port"])).close() or True)
        store = fs.S3FileSystem(endpoint_override=endpoint, allow_bucket_creation=True)
        wait_until(lambda: store.create_dir("posts") or True)
        yield fs.SubTreeFileSystem("posts", store)
