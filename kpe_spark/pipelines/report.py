"""Adding up results into a report, in a few passes over them."""

from collections.abc import Iterator
from functools import partial

from pydantic import Field

from kpe_spark.errors import KpeError
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.locations import Location
from kpe_spark.options import Location as Name
from kpe_spark.pipelines.documents import Documents
from kpe_spark.pipelines.job import Job, Result, SideInput, Summary
from kpe_spark.pipelines.output import Output
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.relations import kept
from kpe_spark.pipelines.report_files import ReportFiles, file_rows
from kpe_spark.pipelines.report_inputs import check_results, no_result, with_models
from kpe_spark.pipelines.report_rounds import first_round, named, next_round, on_driver
from kpe_spark.pipelines.session import task_slots
from kpe_spark.pipelines.settings import JobSettings
from kpe_spark.report import counting, details, usage
from kpe_spark.report.figures import Figures, figures
from kpe_spark.report.graph import graphml
from kpe_spark.report.page import caveats, page
from kpe_spark.report.periods import Unit, timelines
from kpe_spark.report.shares import Tables
from kpe_spark.report.tables import TABLES, as_csv

_PAGE, _GRAPH = "report.html", "graph.graphml"
_DOCUMENTS_A_TASK = 800_000
_MOST_TASKS = 10_000


class ReportSettings(JobSettings):
    output: Name = Field(min_length=1)
    tables: Name | None = Field(None, min_length=1)
    graphml: Name | None = Field(None, min_length=1)
    top: int = Field(1000, ge=1, le=5000)
    period: Unit | None = None


class _ReportJob(Job):
    model: str | None = None  # of all the files, if they have one

    def prepare(
        self, output: Output | None = None, side: SideInput | None = None
    ) -> tuple[list[InputFile], Output]:
        files, output = super().prepare(output, side)
        check_results(files, self._settings)
        self._files, self.model = with_models(files)
        return self._files, output


def run(settings: ReportSettings, watcher: Watcher | None = None) -> tuple[Summary, list[str]]:
    """The summary, in which `written` counts files, and what the page says it leaves out."""
    if not settings.output.lower().endswith((".html", ".htm")):
        raise KpeError(
            f"the report is a web page, so --output must end in .html, unlike {settings.output}."
        )
    notes: list[str] = []
    with _ReportJob(settings, watcher) as job:
        places = list(_places(job, settings))
        read = list(map(job.locate, settings.inputs))

        def check_columns(names: list[str]) -> None:
            if "keyphrases" not in names:
                raise no_result("the input", names)

        def transform(documents: Documents) -> Result:
            found = add_up(job, documents, settings)
            job.watcher.step("Drawing")
            notes[:] = caveats(found)
            contents = {
                _PAGE: page(found, [place.name for place in read]),
                _GRAPH: graphml(found.graph),
            }
            if settings.tables:
                contents |= {name: as_csv(found, name) for name in TABLES}
            counts = {"distinct texts": found.totals["texts"], "phrases": found.totals["phrases"]}
            return Result(file_rows(contents), counts=counts)

        return job.run(transform, check_columns, ReportFiles(places, read)), notes


def add_up(job: _ReportJob, documents: Documents, settings: ReportSettings) -> Figures:
    # Asking for every column lets Python read Parquet itself, far faster than through the JVM.
    results = documents.rows(documents.schema.names)
    tasks = _tasks(job, documents.tally.records)
    plan = counting.Plan(tasks, settings.top, job.model)

    job.watcher.step("Reading the phrases")
    digests = kept(job, first_round(results, partial(counting.digest, plan), tasks))
    overview = on_driver(next_round(named(digests, counting.OVERVIEW), counting.overview))
    if "calendar" not in overview:
        raise no_result("the input", documents.schema.names)
    plan = plan._replace(timelines=timelines(overview["calendar"].to_pandas(), settings.period))

    job.watcher.step("Counting")
    counts = next_round(named(digests, ["documents"]), partial(counting.count_texts, plan), tasks)
    sums = next_round(counts, partial(counting.add_up, plan), tasks)
    leaders = on_driver(next_round(sums, partial(counting.choose, plan)))

    def details_of(chosen: details.Chosen) -> Tables:
        job.watcher.step("Finding courses and examples")
        gathered = first_round(results, partial(details.gather, plan, chosen), tasks)
        return on_driver(next_round(next_round(gathered, details.merge, tasks), details.merge))

    def uses_of(patterns: usage.Patterns) -> Tables:
        job.watcher.step("Checking the rising phrases against the texts")
        uses = first_round(results, partial(usage.find, plan, patterns), tasks)
        return on_driver(next_round(uses, usage.count, tasks))

    set_aside = sum(documents.tally.set_aside.values())
    return figures(plan, overview, leaders, details_of, uses_of, set_aside)


def _tasks(job: Job, documents: int) -> int:
    if not job.spark:
        return 1
    slots = task_slots(job.spark)
    return min(_MOST_TASKS, slots * (1 + documents // (slots * _DOCUMENTS_A_TASK)))


def _places(job: Job, settings: ReportSettings) -> Iterator[tuple[str, Location]]:
    yield _PAGE, job.locate(settings.output)
    if settings.graphml:
        if not settings.graphml.lower().endswith(".graphml"):
            raise KpeError(f"--graphml must end in .graphml, unlike {settings.graphml}.")
        yield _GRAPH, job.locate(settings.graphml)
    if settings.tables:
        folder = job.locate(settings.tables)
        yield from ((name, folder.child(name)) for name in [*TABLES, _GRAPH])
