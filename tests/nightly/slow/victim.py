"""A run that is killed, in a child process.

The moment is `before` or `after` its first commit, or a number of seconds of its own CPU time,
which falls at the same place on a busy machine as on an idle one.
"""

import os
import signal

from deltalake import DeltaTable

import kpe_spark
from kpe_spark.nightly import forget, night
from kpe_spark.nightly.settings import ForgetSettings, NightlySettings


def die(*_: object) -> None:
    os.killpg(0, signal.SIGKILL)  # with its JVM and workers, and nothing else: it leads its group


def run(settings: dict, moment: str | float | None) -> None:
    os.setsid()
    commit = DeltaTable.create_write_transaction

    def deadly(*arguments, **options) -> None:
        if moment == "after":
            commit(*arguments, **options)
        die()

    if moment in ("before", "after"):
        DeltaTable.create_write_transaction = deadly
    elif moment:
        kpe_spark.load(settings["method"]).extract(["Harbour seals"])  # past the loading of code
        signal.setitimer(signal.ITIMER_PROF, moment)  # SIGPROF ends a process at once
    if "ids" in settings:
        forget.run(ForgetSettings.parse(settings))
    else:
        night.run(NightlySettings.parse(settings))
