"""Kills and rival runs, while a collector writes. The table must end as a clean run's does.

The seed (KPE_FAULT_SEED) fixes the posts, the collector's acts and the delays before the kills.
"""

import gzip
import itertools
import json
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from deltalake import DeltaTable

pytestmark = pytest.mark.slow

SEED = int(os.environ.get("KPE_FAULT_SEED", 0))
KILLS = {"driver": 23, "driver on Spark": 2, "executor": 5}
JOB = Path(__file__).resolve().parents[3] / "jobs/nightly.py"


class Collector:
    """Writes posts, repeats, edits, conflicts, notices and broken lines, in pieces cut anywhere."""

    def __init__(self, site, chance: random.Random) -> None:
        self.site, self.chance = site, chance
        self.acts: Counter[str] = Counter()
        self.without_id: list[str] = []
        self._serials = itertools.count(1)

    def _line(self) -> bytes:
        chance, serial = self.chance, next(self._serials)
        number = chance.randrange(serial) if chance.random() < 0.3 else serial
        post = self.site.post(number, number % 5 or None, id=str(number), namespace="twitter")
        if (luck := chance.random()) < 0.02:
            return b'{"broken": %d\n' % serial
        if luck < 0.3:
            self.without_id.append(f"Rope and tar {serial}")
            post |= {"id": None, "text": self.without_id[-1]}
        elif luck < 0.4:
            edit = chance.randrange(1, 4)
            post |= {"text": f"Edited ferry times {edit}", "updated_at": f"2024-06-0{edit}"}
        elif luck < 0.45:
            post["text"] = "Another story altogether"
        return self.site.lines([post])

    def _lines(self) -> bytes:
        return b"".join(self._line() for _ in range(self.chance.randrange(20, 80)))

    def _drip(self, file: Path, content: bytes) -> None:
        cuts = sorted(self.chance.sample(range(len(content)), 2))
        for start, end in itertools.pairwise([0, *cuts, len(content)]):
            with file.open("ab") as sink:
                sink.write(content[start:end])
            time.sleep(self.chance.uniform(0, 0.1))

    def act(self) -> None:
        archive, serial = self.site.archive, next(self._serials)
        live, plain = archive / "live.jsonl", sorted(archive.glob("*.log"))
        act = self.chance.choice(["arrive", "grow", "grow", "rotate", "copy", "compress", "notice"])
        if act == "rotate" and live.exists():
            live.rename(archive / f"{serial}.log")
        elif act == "copy" and live.exists():  # logrotate's copytruncate
            self._drip(archive / f"{serial}.log", live.read_bytes() or b"\n\n")
            live.write_bytes(b"")
        elif act == "compress" and plain:
            self._drip(plain[0].with_suffix(".log.gz"), gzip.compress(plain[0].read_bytes()))
            plain[0].unlink()
        elif act == "notice":
            ids = [str(self.chance.randrange(serial + 200)) for _ in range(10)]
            notices = [{"delete": {"status": {"id_str": it}}} for it in ids]
            self._drip(archive / "notices.jsonl", self.site.lines(notices))
        elif act == "arrive":
            self._drip(archive / f"{serial}.log", self._lines())
        else:
            act = "grow"
            self._drip(live, self._lines())
        self.acts[act] += 1

    @contextmanager
    def at_work(self, acts: int):
        thread = threading.Thread(target=lambda: [self.act() for _ in range(acts)])
        thread.start()
        try:
            yield
        finally:
            thread.join()


class Runs:
    def __init__(self, site, victim) -> None:
        self._site, self._victim = site, victim
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["deltalake", "kpe_spark.nightly.night"])

    def start(self, moment=None, **settings):
        site = self._site
        night = {"inputs": str(site.archive), "method": "textrank", "step_mb": 0.06}
        given = {"output": str(site.table)} | ({} if "ids" in settings else night) | settings
        process = self._context.Process(target=self._victim.run, args=(given, moment))
        process.start()
        return process

    def was_killed(self, process) -> bool:
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL, -signal.SIGPROF)
        return process.exitcode != 0

    def kill_around_each_commit(self, **settings) -> int:
        commits = 0
        while self.was_killed(self.start("before", **settings)):
            version = DeltaTable(self._site.table).version()
            assert self.was_killed(self.start("after", **settings))
            assert DeltaTable(self._site.table).version() == version + 1
            commits += 1
        return commits


def is_working(site, since: float) -> bool:
    """Whether a task has lately written a parcel of rows."""
    with suppress(FileNotFoundError):
        return any(it.stat().st_mtime > since for it in site.table.glob("_kpe/work/*/*.arrows"))
    return False


def wait_for_work(site, is_running, chance) -> bool:
    since = time.time()
    while is_running() and not is_working(site, since):
        time.sleep(0.02)
    time.sleep(chance.uniform(0, 1))
    return is_running()


def kill_executors(site, collector, cluster, chance, count: int) -> int:
    arguments = (site.archive, f"--output={site.table}", "--method=textrank", "--step-mb=0.01")
    command = cluster.submit(JOB, *arguments, "--max-broken=1", spark_pyspark_python=sys.executable)
    kills = 0
    with collector.at_work(10), (site.folder / "spark.log").open("a") as log:
        job = subprocess.Popen(command, stdout=log, stderr=log)
        while kills < count and wait_for_work(site, lambda: job.poll() is None, chance):
            executors = [it for w in cluster.workers for it in psutil.Process(w.pid).children()]
            if busy := [it for it in executors if it.children()]:
                chance.choice(busy).kill()
                kills += 1
        assert job.wait() == 0
    return kills


def comparable(site) -> list[dict]:
    """A row's source is the name that its file had when it was read."""
    return [row | {"source": None} for row in site.rows()]


def test_the_table_ends_as_a_clean_runs(site, make_site, cluster, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    import victim

    chance, runs = random.Random(SEED), Runs(site, victim)
    collector = Collector(site, random.Random(SEED))
    kills: Counter[str] = Counter()

    def collect(acts: int) -> None:
        for _ in range(acts):
            collector.act()

    collect(25)
    commits = runs.kill_around_each_commit(top=3)
    forgotten = [str(number) for number in range(0, 3000, 50)]
    (ids := site.folder / "forgotten").write_text("\n".join(forgotten))
    commits += runs.kill_around_each_commit(ids=str(ids))

    while kills["driver"] < KILLS["driver"]:
        with collector.at_work(4):
            rival = runs.start() if chance.random() < 0.4 else None
            kills["driver"] += runs.was_killed(runs.start(chance.uniform(0.01, 0.3)))
            kills["rival runs"] += bool(rival and not runs.was_killed(rival))

    while kills["driver on Spark"] < KILLS["driver on Spark"]:
        collect(12)
        with collector.at_work(10):
            driver = runs.start(master="local[2]", step_mb=0.01)
            if wait_for_work(site, driver.is_alive, chance):
                os.killpg(driver.pid, signal.SIGKILL)
            kills["driver on Spark"] += runs.was_killed(driver)

    while missing := KILLS["executor"] - kills["executor"]:
        collect(12)
        kills["executor"] += kill_executors(site, collector, cluster, chance, missing)

    collect(8)
    commits += runs.kill_around_each_commit(retag=True, step_mb=0.15)
    print(f"kills {dict(kills)}, and around {commits} commits; acts {dict(collector.acts)}")
    assert commits >= 5
    assert kills["rival runs"] > 0
    assert len(collector.acts) == 6

    clean = make_site("clean")
    clean.run(inputs=site.archive)
    clean.forget(*forgotten)
    assert comparable(site) == comparable(clean)
    assert sorted(it["text"] for it in site.rows() if not it["id"]) == sorted(collector.without_id)
    raw = [sorted(line["raw"] for line in it.set_aside()) for it in (site, clean)]
    assert raw[0] == raw[1] != []

    log = site.table.glob("_delta_log/*.json")
    actions = [json.loads(line) for file in log for line in file.read_text().splitlines()]
    committed = {site.table / it["add"]["path"] for it in actions if "add" in it}
    assert set(site.table.glob("day=*/*")) == committed
