"""Running a job that counts words, and printing its coverage by type and token."""

from collections.abc import Callable

from kpe_spark.cli.display import S, run_and_report
from kpe_spark.pipelines.job import Summary
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.vocabulary import IN_CORPUS, TOKENS, TYPES


def run_with_coverage(run: Callable[[S, Watcher], Summary], settings: S) -> None:
    counts: dict[str, int] = {}

    def counted(settings: S, watcher: Watcher) -> Summary:
        summary = run(settings, watcher)
        counts.update(summary.counts)
        return summary.model_copy(update={"counts": {}})

    run_and_report(counted, settings)
    print(f"\n{'words':28}{TYPES:>12}{'':8}{TOKENS:>16}")
    for group in dict.fromkeys(name.partition(" ")[2] for name in counts):
        line = f"{group:28}"
        for unit, width in {TYPES: 12, TOKENS: 16}.items():
            count, total = counts[f"{unit} {group}"], counts[f"{unit} {IN_CORPUS}"]
            line += f"{count:{width},}{count / (total or 1):8.1%}"
        print(line)
