"""Building a lexicon of reading times. Gaze tables are small, so this runs on the driver."""

import time
from typing import ClassVar

import pyarrow as pa

from kpe_spark.formats.batch import SKIPPED_FILE
from kpe_spark.formats.listing import SUMMARY_FILE
from kpe_spark.pipelines.frequencies import FrequenciesSettings, frequency_list
from kpe_spark.pipelines.job import Job, Summary
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.relations import local_rows
from kpe_spark.reading_time.frequencies import FrequencyList
from kpe_spark.reading_time.gaze import COLUMNS, Gaze, average_times, read_gaze
from kpe_spark.reading_time.lexicon import MEASURED, versioned
from kpe_spark.reading_time.regularising import Combination, Regularisation, combined, regularised


class LexiconSettings(FrequenciesSettings):
    column_fields: ClassVar = COLUMNS

    combine: Combination = "shared"
    regularise: Regularisation = "both"


def run(settings: LexiconSettings, watcher: Watcher | None = None) -> Summary:
    began = time.perf_counter()
    with Job(settings, watcher) as job:
        files, output = job.prepare()
        job.watcher.step("Reading")
        listed = frequency_list(job, settings)
        gaze = read_gaze(files, settings.column, settings.encoding)
        lexicon = build_lexicon(gaze, listed, settings)
        counts = {
            f"readers in {name}": rows["reader"].nunique() for name, rows in gaze.corpora.items()
        }
        counts["rows left out, having no letter or digit"] = gaze.wordless
        words = set().union(*(rows["word"].unique() for rows in gaze.corpora.values()))
        if len(gaze.corpora) > 1:
            counts["words left out, not being in every corpus"] = len(words) - len(lexicon)
        counts[f"words {settings.in_list}"] = len(lexicon) - lexicon["bnc_count"].null_count
        with output.staged():
            summary = Summary(
                output=output.name,
                files=len(files),
                read=sum(map(len, gaze.corpora.values())) + gaze.wordless,
                written=output.write(local_rows(pa.table(lexicon))),
                set_aside={},
                set_aside_file=None,
                examples=[],
                events={SKIPPED_FILE: len(gaze.skipped)} if gaze.skipped else {},
                skipped=gaze.skipped,
                counts=counts,
                startup_seconds=None,
                running_seconds=time.perf_counter() - began,
            )
            output.write_notes({SUMMARY_FILE: summary.model_dump_json()})
    return summary


def build_lexicon(gaze: Gaze, listed: FrequencyList, settings: LexiconSettings) -> pa.RecordBatch:
    times = combined(list(map(average_times, gaze.corpora.values())), settings.combine)
    words = pa.array(times.index, pa.string())
    found = listed.look_up(words)
    times = times.assign(word=times.index, l_bnc=found["l_bnc"].to_numpy(zero_copy_only=False))
    columns = {
        "word": words,
        "reading_time": regularised(times, settings.regularise),
        **{name: times[name].to_numpy() for name in ("mean_time", "occurrences")},
        **{name: found[name] for name in found.schema.names},
        "source": pa.repeat(MEASURED, len(words)),
    }
    return versioned(pa.record_batch(columns))
