"""The ids of papers as Spark columns, in one spelling however they were written."""

from collections.abc import Sequence

from pyspark.sql import Column
from pyspark.sql import functions as F

from kpe_spark.formats.names import plain
from kpe_spark.pipelines.native_parquet import column

ID_COLUMNS = ("id", "doi", "pmid", "pmcid", "openalex", "openalex_id")

_SITE = r"(?:https?://)?(?:[a-z]+\.)?"
_NCBI = rf"{_SITE}ncbi\.nlm\.nih\.gov"
_DOI_PREFIX = rf"(?:doi:? *)?{_SITE}doi\.org/|(?:urn:|info:)?doi[:/]? *"
_PMID_PREFIX = rf"(?:pmid|pubmed):? *|{_NCBI}/(?:pubmed/)?"
_PMCID_PREFIX = rf"pmcid:? *|{_NCBI}/(?:pmc/)?articles/|{_SITE}europepmc\.org/articles?/(?:pmc/)?"
_OPENALEX_PREFIX = rf"openalex: *|{_SITE}openalex\.org/(?:works/)?"
_ACCESSION = rf"(?i)^(?:{_PMCID_PREFIX}|{_OPENALEX_PREFIX})?(pmc\d+|w\d+)/?$"
# Keys that mean one paper in any source. Any other is followed by the mark and its namespace.
_UNIVERSAL = r"^(?:10\.|pmid:|PMC\d+$|W\d+$|https?://)"
_MARK = "\x1f"


def id_columns(names: Sequence[str]) -> list[str]:
    return [name for name in names if plain(name) in ID_COLUMNS and not name.startswith("_")]


def key_of(id: Column) -> Column:
    """A DOI in lower case, `pmid:1`, `PMC1` or `W1`. Any other id stays as it is, but trimmed."""
    id = F.btrim(id, F.lit(" \t\r\n"))
    doi = F.regexp_replace(id, rf"(?i)^(?:{_DOI_PREFIX})", "")
    # In a DOI's URL, "+" is itself and not a space.
    decoded = F.try_url_decode(F.replace(doi, F.lit("+"), F.lit("%2B")))
    return (
        F.when(id.startswith("10."), F.lower(id))
        .when(id.rlike(rf"(?i)^(?:{_DOI_PREFIX})10\."), F.lower(F.coalesce(decoded, doi)))
        .when(
            id.rlike(rf"(?i)^(?:{_PMID_PREFIX})\d+/?$"),
            F.concat(F.lit("pmid:"), F.regexp_extract(id, r"(\d+)/?$", 1)),
        )
        .when(id.rlike(_ACCESSION), F.upper(F.regexp_extract(id, _ACCESSION, 1)))
        .when(id != "", id)
    )


def keys_of_paper(names: Sequence[str]) -> Column:
    """Every key under which a row with these columns can be cited."""
    # Where papers are numbered in some scheme of their own, a bare number means that scheme.
    is_numbered = F.coalesce(column("id").rlike(r"^\s*\d+\s*$"), F.lit(False))
    takes_bare_pmid = ~is_numbered if "id" in names else F.lit(True)
    keys = []
    for name in id_columns(names):
        kind, value = plain(name), column(name)
        # pandas stores whole numbers as floats when one is missing.
        number = value.cast("string").try_cast("decimal(18)").cast("string")
        key = key_of(value.cast("string"))
        if kind == "id":
            keys.append(key)
        elif kind == "doi":
            keys.append(F.when(key.startswith("10."), key))  # not "n/a"
        elif kind == "pmid":
            digits = F.coalesce(number, F.regexp_extract(key, r"^pmid:(\d+)$", 1))
            digits = F.when(digits != "", digits)
            keys += [F.concat(F.lit("pmid:"), digits), F.when(takes_bare_pmid, digits)]
        else:
            keys.append(F.when(key.rlike(r"^(PMC|W)\d+$"), key))
            if kind == "pmcid":
                keys.append(F.concat(F.lit("PMC"), number))
    return in_namespace(distinct_keys(F.array(*keys).cast("array<string>")), names)


def in_namespace(keys: Column, names: Sequence[str]) -> Column:
    """The keys, with a source's own ids tied to the row's namespace."""
    if "namespace" not in names:
        return keys
    suffix = F.coalesce(F.concat(F.lit(_MARK), F.nullif("namespace", F.lit(""))), F.lit(""))
    return F.transform(
        keys, lambda key: F.when(key.rlike(_UNIVERSAL), key).otherwise(F.concat(key, suffix))
    )


def id_and_namespace(key: Column) -> tuple[Column, Column]:
    """The parts of a key from `in_namespace`. No namespace is the empty one."""
    id, namespace = (F.split_part(key, F.lit(_MARK), F.lit(part)) for part in (1, 2))
    return id, namespace


def distinct_keys(keys: Column) -> Column:
    """In order of first mention, and without nulls."""
    return F.array_except(keys, F.array(F.lit(None).cast("string")))
