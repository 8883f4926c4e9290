import gzip
import json

import pandas as pd
import pytest

import kpe_spark
from kpe_spark.terms.reading import read_term_list

TERMS = {"Café": ["coffee shop", "bistro"], "Neoplasms, Lung": []}
FILES = {
    "header.csv": 'Term,Synonyms\nCafé,coffee shop|bistro\n\n,\n"Neoplasms, Lung",\n',
    "joined.csv": 'term,synonyms\nCafé,coffee shop; bistro\n"Neoplasms, Lung"\n',
    "bare.csv": 'Café,coffee shop,bistro\n"Neoplasms, Lung",,\n',
    "bare-joined.csv": 'Café,coffee shop;bistro\n"Neoplasms, Lung",\n',
    "padded.csv": 'Café, coffee shop, bistro\n"Neoplasms, Lung"\n',
    "semicolons.csv": "Café;coffee shop;bistro\nNeoplasms, Lung;;\n",
    "excel.csv": 'sep=;\nPreferred term;Synonyms\nCafé;"coffee shop;bistro"\nNeoplasms, Lung;\n',
    "unquoted.csv": "term;synonyms\nCafé;coffee shop;bistro\nNeoplasms, Lung\n",
    "long.csv": 'id,synonym,term\n1,coffee shop,Café\n2,,"Neoplasms, Lung"\n1,bistro,Café\n',
    "wide.tsv": "UI\tName\tNote\tAlias 1\tAlias 2\n1\tCafé\tA place\tcoffee shop\tbistro\n"
    "2\tNeoplasms, Lung\n",
    "own-name.csv": 'id,Place,Synonyms\n1,Café,coffee shop|bistro\n2,"Neoplasms, Lung",\n',
    "tabs.txt": "Café\tcoffee shop\tbistro\nNeoplasms, Lung\n",
    "bars.txt": "# Made by Noor\n Café | coffee shop | bistro \n\nNeoplasms, Lung",
}


def read(path):
    found = read_term_list(str(path))
    wordings, terms, listed = found.wordings.to_pylist(), found.terms, {}
    for wording, term in zip(wordings, terms, strict=True):
        listed.setdefault(wordings[term], []).append(wording)
    return {term: wordings[1:] for term, wordings in listed.items()}


@pytest.mark.parametrize("name", FILES)
def test_layouts_in_every_encoding(name, tmp_path):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        for newline in ("\n", "\r\n", "\r"):
            (tmp_path / name).write_text(FILES[name], encoding, newline=newline)
            assert read(tmp_path / name) == TERMS, (encoding, newline)


@pytest.mark.parametrize(("name", "top"), [("list.txt", ""), ("list", ""), ("list.csv", "term\n")])
def test_a_plain_list_has_one_term_a_line(name, top, tmp_path):
    terms = ["product", "Neoplasms, Lung", "2,4-D", '12" record', "#MeToo", "NA", "007", "term"]
    (tmp_path / name).write_text(top + "\n".join(terms))
    assert list(read(tmp_path / name)) == terms


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (["ferry", "night train"], {"ferry": [], "night train": []}),
        ({"stopwords": ["ferry", "night train"]}, {"ferry": [], "night train": []}),
        (TERMS, TERMS),
        ({"product": ["item"], "ferry": "boat"}, {"product": ["item"], "ferry": ["boat"]}),
        ({"term": "ferry", "synonyms": ["boat"]}, {"ferry": ["boat"]}),
        ([{"term": "ferry", "synonyms": ["boat"]}], {"ferry": ["boat"]}),
    ],
)
def test_json(content, expected, tmp_path):
    for indent, encoding in [(None, "utf-8"), (2, "utf-8-sig")]:
        (tmp_path / "terms.json").write_text(json.dumps(content, indent=indent), encoding)
        assert read(tmp_path / "terms.json") == expected


def test_stop_phrases_on_one_line(tmp_path):
    (tmp_path / "stop.txt").write_text("thanks, night train, sea fog\n")
    extractor = kpe_spark.load("tfidf", stop_phrases=tmp_path / "stop.txt")
    assert [it.key for it in extractor.extract(["A night train in the rain"])[0]] == ["rain"]


def test_a_format_that_is_no_table_is_refused(tmp_path):
    (tmp_path / "terms.yaml").write_text("- ferry\n- night train\n")
    with pytest.raises(kpe_spark.KpeError, match=r"cannot be read from a \.yaml file"):
        kpe_spark.load(vocabulary=tmp_path / "terms.yaml")


def test_a_stray_quote_swallows_no_rows(tmp_path):
    (tmp_path / "terms.csv").write_text('"big top,tent\nferry,boat\n')
    assert read(tmp_path / "terms.csv") == {'"big top': ["tent"], "ferry": ["boat"]}


def test_other_formats(tmp_path):
    frame = pd.DataFrame({"term": list(TERMS), "synonyms": list(TERMS.values())})
    frame.to_parquet(tmp_path / "terms.parquet")
    frame.to_json(tmp_path / "terms.jsonl", orient="records", lines=True)
    frame.assign(synonyms=frame.synonyms.str.join("|")).to_excel(tmp_path / "terms.xlsx")
    (tmp_path / "terms.csv.gz").write_bytes(gzip.compress(FILES["bare.csv"].encode()))
    assert [read(file) for file in tmp_path.iterdir()] == [TERMS] * 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "there is no file"),
        (b"\n\n", "holds no terms"),
        (b"term,synonyms\n", "holds no terms"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is not text"),
        (b"word " * 500, "limit is 1,000"),
        (gzip.compress(b"ferry\n" * 999)[:-12], "cannot be read"),
        (b'{"id": 1, "colour": "red"}\n' * 2, "no column named term"),
        (b'{"term": ["ferry", "tram"], "synonyms": ["boat", ""]}', "not a JSON list"),
        (b'{"term": {"0": "ferry"}}', "not a JSON list"),
        (b'{"id": 1, "colour": "red"}', "not a JSON list"),
        (b",0\n0,ferry\n1,night train\n", "column of numbers, and no header"),
        (b"ferry\t120\nnight train\t7\n", "column of numbers, and no header"),
        (b'["ferry", "night tr', "not a JSON list"),
    ],
)
def test_a_wrong_file_is_refused(content, message, tmp_path):
    if content is not None:
        (tmp_path / "terms").write_bytes(content)
    with pytest.raises(kpe_spark.KpeError, match=message):
        kpe_spark.load(vocabulary=tmp_path / "terms")


def test_a_wrong_value_is_refused():
    with pytest.raises(kpe_spark.KpeError, match="a list of texts"):
        kpe_spark.load(stop_phrases=[1, 2])
    with pytest.raises(kpe_spark.KpeError, match="a list of texts"):
        kpe_spark.load(vocabulary=pd.DataFrame({"term": ["aspirin"]}))


def test_an_empty_stop_list_removes_nothing(tmp_path):
    (tmp_path / "stop.txt").touch()
    assert kpe_spark.load("tfidf", stop_phrases=tmp_path / "stop.txt").extract(["night train"])[0]
