import json

import pytest


@pytest.mark.parametrize(
    ("written", "code"),
    [("en-US", "en"), ("en_us", "en"), ("american", "en"), ("ngerman", "de"), ("Elvish", "elvish")],
)
def test_a_language_has_one_spelling(read, written, code):
    assert read("a.bib", f"@book{{a, title={{Kelp}}, langid={{{written}}}}}").column("lang") == [
        code
    ]


@pytest.mark.parametrize(
    "name", ["twitter-v1.jsonl", "twitter-v2.jsonl", "mastodon.json", "bluesky.jsonl"]
)
def test_a_post_loses_its_region(read, samples, name):
    content = samples[name].replace(b'"en"', b'"pt-BR"')
    assert "pt" in read(name, content).column("lang")


def test_an_article_loses_its_region(read):
    article = '<article xml:lang="pt-BR"><front><article-meta/></front></article>'
    assert read("a.nxml", article).column("lang") == ["pt"]


def test_our_own_fields_keep_their_spelling(read):
    assert read("a", json.dumps({"text": "Kelp", "lang": "en-US"})).column("lang") == ["en-US"]
