"""The card that goes in a trained model's folder."""

import inspect
import json
from collections.abc import Sequence
from importlib.metadata import version

from kpe_spark.methods import method_class
from kpe_spark.model import Model


def card(model: Model, inputs: Sequence[str], documents: int) -> str:
    info = model.info
    summary = (inspect.getdoc(method_class(info.method)) or "").partition("\n")[0]
    # Indented as code, so that no file's name is read as markup.
    files = "".join(f"    {json.dumps(name, ensure_ascii=False)}\n" for name in inputs)
    values = info.options | info.settings
    settings = "".join(f"    {name} = {json.dumps(value)}\n" for name, value in values.items())
    idf = " It carries its own IDF table." if info.idf else ""
    return f"""# A `{info.method}` model

{summary}

    kpe extract INPUT --method THIS_FOLDER

## Data

Trained by kpe-spark {version("kpe-spark")} on {documents:,} records with keywords, from:

{files}
The model may be bound by that data's licence.{idf}

## Settings

{settings}
## Scores

Training measures none. Score the model with `kpe evaluate`, on records that it has not seen.
"""
