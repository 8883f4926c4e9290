import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpe_spark
from kpe_spark.columnar import strings
from kpe_spark.text.characters import classify
from kpe_spark.text.keys import keys_of
from kpe_spark.text.tokens import LINK, MENTION, OPENS_SENTENCE, WORD, tokenise


def tokens_of(text):
    classified = classify(strings.from_list([text]))
    tokens = tokenise(classified)
    starts, ends = classified.positions[tokens.starts], classified.positions[tokens.ends]
    forms = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    return list(zip(forms, tokens.kinds, tokens.flags, strict=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, C#, F# and .NET", "C++ , C# , F# and .NET"),
        ("COVID-19 and peer-to-peer--no", "COVID-19 and peer-to-peer -- no"),
        ("Node.js in the U.S. e.g. now.", "Node.js in the U.S. e.g. now ."),
        ("Dr. Okafor grew E. coli.", "Dr. Okafor grew E. coli ."),
        ("We don’t, Ana's O'Neil", "We do n’t , Ana 's O'Neil"),
        ("TCP/IP and/or R&D 3.5 1,000", "TCP/IP and / or R&D 3.5 1,000"),
        ("rain.Cloud", "rain . Cloud"),
        ("🔥👩‍👩‍👧fire🔥", "🔥👩‍👩‍👧 fire 🔥"),
        ("salt &amp; <b>pepper</b>", "salt &amp; <b> pepper </b>"),
        ("#ClimateJustice #NYCMarathon2031", "Climate Justice NYC Marathon 2031"),
        ("#iPhone #NFTs #COVID-19 #open_data #1", "iPhone NFTs COVID-19 open data # 1"),
        ("#ÉnergieSolaire#Eau", "Énergie Solaire Eau"),
    ],
)
def test_tokens(text, expected):
    assert [form for form, _, _ in tokens_of(text)] == expected.split(" ")


@pytest.mark.parametrize(
    ("address", "kind"),
    [
        ("https://example.org/a?b=1&c=d#e", LINK),
        ("www.example.xyz/path", LINK),
        ("example.com", LINK),
        ("bit.example.ly/aB3", LINK),
        ("ana.reyes+news@mail.example.org", LINK),
        ("@city_desk", MENTION),
        ("@ana@social.example", MENTION),
        ("@ana.bsky.example", MENTION),
    ],
)
def test_an_address_is_one_token_without_the_punctuation_around_it(address, kind):
    tokens = [token[:2] for token in tokens_of(f"see ({address}). Then")]
    assert tokens[2] == (address, kind)
    assert [form for form, _ in tokens[3:]] == [")", ".", "Then"]


@pytest.mark.parametrize(
    ("text", "openers"),
    [
        ("Rain fell. Rivers rose! Why? Storms", "Rain Rivers Why Storms"),
        ("See Fig. 2 of Lind et al. for more", "See"),
        ("soil moisture\ncrop rotation\r\ndrip irrigation", "soil crop drip"),
        ("We teach machine\nlearning to nurses.", "We"),
        ("Heading\n\nbody text.", "Heading body"),
    ],
)
def test_sentences(text, openers):
    assert [form for form, _, flags in tokens_of(text) if flags & OPENS_SENTENCE] == openers.split()


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(st.sampled_from("aBn't.-@:/_+&;1é́’ \n🔥")))
def test_tokens_cover_everything_but_white_space(text):
    assert "".join(form for form, _, _ in tokens_of(text)) == "".join(text.split())


def test_an_endless_word_is_no_word():
    assert [kind == WORD for _, kind, _ in tokens_of("a" * 500 + " b")] == [False, True]


def test_invalid_utf8_is_passed_over():
    raw = pa.array([b"solar \xff\xc3 panels\xe2\x82", b"wind \xe0\x80\x80farms \xf0"])
    found = kpe_spark.load("textrank").extract(raw.view(pa.string()))
    assert "panels" in [keyphrase.phrase for keyphrase in found[0]]
    assert "farms" in [keyphrase.phrase for keyphrase in found[1]]


def test_keys_fold_plurals_and_spellings():
    pairs = """Cities:city ties:tie boxes:box classes:class movies:movie viruses:virus mice:mouse
        heat-maps:heat-map CNNs:cnn topics:topic analyses:analysis ﬁles:file ads:ad
        São:são real‑time:real-time"""
    words, keys = zip(*(pair.split(":") for pair in pairs.split()), strict=True)
    assert keys_of(list(words)) == list(keys)


def test_keys_leave_other_words_alone():
    words = "news university universe physics species gas status analysis diabetes node.js".split()
    assert keys_of(words) == words
