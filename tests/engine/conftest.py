import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kpe_spark.idf.table import INFO_FILE, TableInfo


@pytest.fixture
def idf_table(tmp_path):
    def write(counts, **info):
        folder = tmp_path / "idf"
        folder.mkdir(exist_ok=True)
        table = pa.table({"key": list(counts), "documents": list(counts.values())})
        pq.write_table(table, folder / "part.parquet")
        (folder / INFO_FILE).write_text(TableInfo(**info).model_dump_json())
        return folder

    return write


@pytest.fixture(scope="session")
def documents():
    return [
        "Flood warnings cover the river valley. #StaySafe near the old stone bridge 🌧",
        None,
        {
            "title": "Soil moisture sensors for drip irrigation",
            "abstract": "We test cheap soil moisture sensors (SMS) in São Paulo's olive groves.",
            "references": ["Drip irrigation in dry regions", None, "Calibrating moisture sensors"],
        },
        "",
        {"text": "The night train to İstanbul has a new dining car."},
    ]
