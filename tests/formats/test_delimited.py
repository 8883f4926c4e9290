import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpe_spark.errors import KpeError
from kpe_spark.formats.writing import TEXT_FORMATS

TABLE = 'id,text,user\n007,"Café prices, again; “wow”",Noor\n008,"Two\nlines",Ilse\n'
RECORDS = [
    {"id": "007", "text": "Café prices, again; “wow”", "user": "Noor"},
    {"id": "008", "text": "Two\nlines", "user": "Ilse"},
]


def with_separator(separator):
    return TABLE.replace(", ", "\0").replace(",", separator).replace("\0", ", ")


SAVED = {
    "plain": TABLE,
    "semicolons": with_separator(";"),
    "spaces": with_separator("; "),
    "tabs": with_separator("\t"),
    "separator-hint": "sep=;\n" + with_separator(";"),
    "byte-order-mark": TABLE.encode("utf-8-sig"),
    "utf-16": TABLE.encode("utf-16"),
    "windows-1252": TABLE.encode("cp1252"),
    "crlf": TABLE.replace("r\n", "r\r\n").replace("e\n", "e\r\n"),
    "header-case": TABLE.replace("id,text", "ID, TEXT "),
    "full-text": TABLE.replace("text", "Full Text"),
    "body": TABLE.replace("text", "body"),
    "empty-rows": "\n" + TABLE.replace("Noor\n", "Noor\n\n,,\n"),
    "title": "Posts of March,,\n\n" + TABLE,
    "title-that-names-a-column": "Text\n" + TABLE,
    "empty-columns": TABLE.replace("r\n", "r,,\n").replace("e\n", "e,,\n"),
    "header-again": TABLE.replace("Noor\n", "Noor\nid,text,user\n"),
}


@pytest.mark.parametrize("name", ["posts.csv", "export.txt"])
@pytest.mark.parametrize("way", SAVED)
def test_tables_as_people_save_them(read, way, name):
    found = read(name, SAVED[way])
    assert (found.records, found.set_aside) == (RECORDS, [])


def test_a_stray_quote_swallows_nothing(read):
    found = read("a.tsv", 'id\ttext\n1\t"Never closed\n2\t"Hi" she said\n3\tplain\n')
    assert found.column("text") == ['"Never closed', '"Hi" she said', "plain"]


def test_a_row_with_too_many_cells_is_set_aside(read):
    found = read("a.csv", 'id,text\n1,one\n2,two,"three\nfour"\n3\n')
    assert found.records == [{"id": "1", "text": "one"}, {"id": "3", "text": None}]
    assert [(it.line, it.reason, it.raw) for it in found.set_aside] == [
        (3, "broken row", '2,two,"three\nfour"')
    ]


def test_a_single_column_keeps_its_commas(read):
    assert read("a.csv", 'text\none, two\n"three; four"\n').column("text") == [
        "one, two",
        "three; four",
    ]


def test_repeated_and_missing_names_lose_no_value(read):
    assert read("a.csv", ",text,tag,tag\n0,a,b,c\n").records == [
        {"column_1": "0", "text": "a", "tag": "b", "tag_2": "c"}
    ]


def test_lists_in_cells(read):
    found = read("a.csv", 'title,keywords,references\nT,graphs; text,"[""A; B""]"\n')
    assert found.records == [{"title": "T", "keywords": ["graphs", "text"], "references": ["A; B"]}]


def test_no_text_column_names_the_remedy(read):
    content = "id;user;body_html\n1;Noor;<p>Hi</p>\n"
    with pytest.raises(KpeError, match=r"It has: id, user, body_html\.\n.*text=body_html"):
        read("a.csv", content)
    assert read("a.csv", content, column=["text=body_html"]).column("text") == ["<p>Hi</p>"]


def test_two_text_columns_name_the_remedy(read):
    with pytest.raises(KpeError, match=r"body, content\.\n.*--column text=body"):
        read("a.csv", "body,content\na,b\n")


def written(texts):
    records = pa.record_batch({"text": texts, "keyphrases": ["[]"] * len(texts)})
    csv = TEXT_FORMATS[".csv"]
    return csv.header(records.schema) + csv.render(records)


def test_formulas_are_written_as_text():
    rows = written(["=1+1", "@noor hi", "-5", "'quoted"]).decode().splitlines()[1:]
    assert rows == ["'=1+1,[]", "'@noor hi,[]", "'-5,[]", "'quoted,[]"]


def test_an_apostrophe_in_anothers_file_stays(read):
    assert read("a.csv", "id,text\n1,'@noor\n").column("text") == ["'@noor"]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.text("'=+-@\t\r\n\",;| aé😀", min_size=1), min_size=1, max_size=5))
def test_our_own_csv_reads_back(read, texts):
    assert read("a.csv", written(texts)).column("text") == texts


@pytest.mark.parametrize("row", [1, 3])
def test_a_row_of_data_is_not_taken_for_the_header(read, row):
    rows = [f"{i},tidal power,{'text' if i == row else 'photo'}\n" for i in range(1, 6)]
    with pytest.raises(KpeError, match="no text column. It has: id, caption, type"):
        read("posts.csv", "id,caption,type\n" + "".join(rows))


@pytest.mark.parametrize("first", ["", "The ferry is late\n", "PAR1 receptors bind thrombin\n"])
def test_lines_of_prose_are_no_table(read, first):
    lines = first + "Please call, text, or email us\nBread, milk, and eggs\n"
    assert read("notes.txt", lines).column("text") == lines.splitlines()


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("gap", [0, 2])
def test_a_stray_byte_does_not_change_how_the_other_lines_are_read(read, name, gap):
    filler = (b"The ferry is late again. " * 24_000 + b"\n") * gap
    found = read(name, b"text\nIt\x92s low tide\n" + filler + "Marée basse 🦀\n".encode())
    texts = [it for it in found.column("text") if len(it) < 100]
    assert (texts[-2:], found.set_aside) == (["It’s low tide", "Marée basse 🦀"], [])


def test_windows_1252_is_read_after_a_megabyte_of_ascii(read):
    filler = (b"The ferry is late again. " * 24_000 + b"\n") * 2
    lines = "It’s “fine” – £3 a ticket\n".encode("cp1252") + "Паром опоздал\n".encode("cp1251")
    found = read("a.csv", b"text\n" + filler + lines)
    assert found.column("text")[2:] == ["It’s “fine” – £3 a ticket"]
    assert found.reasons == ["wrong encoding"]


def test_a_line_of_damaged_utf8_is_set_aside_and_not_garbled(read):
    cut = "Marée basse 🦀".encode()[:-2]
    found = read("a.csv", b"text\n" + b"The ferry is late\n" * 50 + cut + "\ncafé\n".encode())
    assert (found.column("text")[50:], found.reasons) == (["café"], ["wrong encoding"])
