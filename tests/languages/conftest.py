import json
from pathlib import Path

import pytest

import kpe_spark

# A short text for each language, with model-labelled phrases and function words.
LINES = Path(__file__).with_name("samples.jsonl").read_text("utf-8").splitlines()
SAMPLES = {it["language"]: it for it in map(json.loads, LINES)}


@pytest.fixture(scope="session")
def auto():
    return kpe_spark.load()


@pytest.fixture(params=SAMPLES)
def sample(request):
    return SAMPLES[request.param]


@pytest.fixture(scope="session")
def texts():
    """By language. We cannot handle the last three."""
    return {code: it["text"] for code, it in SAMPLES.items()} | {
        "en": "The morning ferry to the island was cancelled because of the fog",
        "ko": "한국은행은 오늘 기준금리를 인상했다고 발표했습니다",
        "sw": "Serikali imetangaza mpango mpya wa kujenga barabara na shule katika mikoa yote",
        "uk": "Національний банк підвищив облікову ставку через високу інфляцію в країні",
    }
