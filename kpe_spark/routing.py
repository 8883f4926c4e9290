"""Whether a record is a paper or a post, which decides the method that `auto` gives it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.fields import Block
from kpe_spark.sections import BODY_FIELDS

KIND, LANG = "kind", "lang"
# Longer than nearly all posts, and shorter than nearly all abstracts.
LONG_TEXT = 500

_PAPER_FIELDS = frozenset(["title", "abstract", "references", "cited_by", "sections", *BODY_FIELDS])


def are_papers(records: pa.RecordBatch, fields: tuple[str, ...]) -> np.ndarray:
    return papers_of(Block(records, fields))


def papers_of(block: Block) -> np.ndarray:
    """Go by `kind`. Without one, a paper is whatever has a paper's field or a long text."""
    records = block.records
    papers = np.zeros(len(records), bool)
    for index, field in enumerate(block.fields):
        papers |= block.exceeds(index, 0 if field in _PAPER_FIELDS else LONG_TEXT)
    if KIND in records.schema.names and not pa.types.is_nested(records[KIND].type):
        kinds = pc.ascii_lower(pc.utf8_trim_whitespace(records[KIND].cast(pa.string())))
        named = pc.index_in(kinds, pa.array(["post", "paper"])).fill_null(-1).to_numpy()
        papers = np.where(named < 0, papers, named == 1)
    return papers
