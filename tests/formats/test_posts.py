import io
import json
import zipfile
from datetime import UTC, datetime

import pytest

from kpe_spark.formats.batch import DELETION, SKIPPED_FILE
from kpe_spark.formats.source import Span, zstd

TEN = datetime(2024, 3, 25, 10, tzinfo=UTC)
ELEVEN = TEN.replace(hour=11)


def deletions(outcome):
    return [(it.namespace, it.id) for it in outcome.events if it.kind == DELETION]


def test_twitter_v1_gives_whole_texts_exact_ids_and_utc(read_sample):
    outcome = read_sample("twitter-v1.jsonl")
    assert outcome.records[0] == {
        "id": "1234567890123456789",
        "text": "Tide pools & rock crabs, x < y &amp; so on",
        "created_at": datetime(2024, 3, 26, 1, 30, tzinfo=UTC),
        "lang": "en",
        "kind": "post",
        "namespace": "twitter",
        "author": "ada_quill",
        "repost_of": None,
    }
    assert outcome.column("text")[1:] == ["Kelp forests shelter otters", "Marée basse \ufffd"]
    assert outcome.column("repost_of") == [None, "5", None]
    assert [it.kind for it in outcome.events] == [DELETION, "rate limit notice"]
    assert deletions(outcome) == [("twitter", "9007199254740993")]


def test_a_file_of_deletion_notices_alone_is_recognised(read):
    outcome = read("a.json", '{"delete":{"status":{"id_str":"1"}}}\n')
    assert (deletions(outcome), outcome.records) == ([("twitter", "1")], [])


def test_twitter_v1_search_results_are_read_from_their_envelope(read, samples):
    tweet = json.loads(samples["twitter-v1.jsonl"].splitlines()[0])
    page = json.dumps({"statuses": [tweet, tweet], "search_metadata": {"count": 2}}, indent=1)
    assert read("a.json", page + page).column("author") == ["ada_quill"] * 4


def test_twitter_v2_pages_streams_and_flattened_tweets(read_sample):
    outcome = read_sample("twitter-v2.jsonl")
    assert [(it["id"], it["text"], it["author"]) for it in outcome.records] == [
        ("11", "Kelp forests & otters", "bo_marsh"),
        ("12", "A long post on salt marshes", None),
        ("13", "Streamed sea grass", None),
        ("14", "Sand dunes move", "cy_dune"),
    ]
    assert outcome.records[0]["created_at"] == TEN
    assert deletions(outcome) == [("twitter", "11"), ("twitter", "12")]
    assert len(outcome.events) == 4


def test_twitter_v2_with_post_for_tweet_in_its_names(read):
    long = {"id": "1", "text": "Salt…", "note_post": {"text": "Salt marshes"}}
    repost = {
        "id": "2",
        "text": "RT @ada: S…",
        "referenced_posts": [{"type": "retweeted", "id": "1"}],
    }
    outcome = read("a", json.dumps({"data": [long, repost], "includes": {"posts": [long]}}))
    assert outcome.column("text") == ["Salt marshes"] * 2
    assert outcome.column("repost_of") == [None, "1"]
    assert read("a", json.dumps(long)).column("text") == ["Salt marshes"]


def test_a_twitter_page_longer_than_the_head_is_recognised(read):
    tweet = {"id": "1", "text": "a &amp; b " * 100, "edit_history_tweet_ids": ["1"]}
    outcome = read("a.json", json.dumps({"data": [tweet] * 1200, "meta": {"result_count": 1200}}))
    assert outcome.column("text") == ["a & b " * 100] * 1200


@pytest.fixture
def archive(samples):
    def script(name, entries):
        return f"window.YTD.{name}.part0 = {json.dumps(entries, indent=2)}"

    def note(id, text):
        return {"noteTweet": {"noteTweetId": id, "createdAt": str(ELEVEN), "core": {"text": text}}}

    secret = {"tweet": {"id_str": "9", "full_text": "a secret"}, "text": "a secret"}
    whole = "Salt marshes hold more carbon than most woods, acre for acre"
    return {
        "data/tweets.js": samples["twitter-archive.js"],
        "data/note-tweet.js": script("note_tweet", [note("81", whole), note("82", "No tweet")]),
        "data/deleted-tweets.js": script("deleted_tweets", [secret]),
        "data/direct-messages.js": script("direct_messages", [secret]),
        "data/direct_messages_media/1-note.txt": "a secret",
        "data/twitter-circle-tweet.js": script("twitter_circle_tweet", [secret]),
        "data/like.js": script("like", [secret]),
        "data/README.txt": "About this archive",
        "assets/js/main.js": "(function () { return 1 })()",
    }


def test_an_archives_zip_gives_public_tweets_with_their_whole_text(read, archive):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in archive.items():
            file.writestr(name, content)
    outcome = read("twitter.zip", packed.getvalue())
    assert [(it["id"], it["text"]) for it in outcome.records] == [
        ("21", "Tide pools & crabs"),
        ("22", "Salt marshes hold more carbon than most woods, acre for acre"),
        ("82", "No tweet"),
    ]
    assert deletions(outcome) == [("twitter", "9")]
    assert sum(it.kind == SKIPPED_FILE for it in outcome.events) == 6
    assert not outcome.set_aside


def test_an_unpacked_archive_gives_each_long_post_once_and_whole(read, archive):
    assert [(it["id"], it["text"]) for it in read(archive).records] == [
        ("82", "No tweet"),
        ("21", "Tide pools & crabs"),
        ("22", "Salt marshes hold more carbon than most woods, acre for acre"),
    ]


@pytest.mark.parametrize("format", [None, "twitter-archive", "twitter-v1", "jsonl"])
def test_an_archives_private_files_are_never_read(read, archive, format):
    outcome = read(archive, format=format)
    assert "Tide pools" in str(outcome.records)
    assert "secret" not in str(outcome)


def test_mastodon_statuses_become_text_and_keep_their_server(read_sample):
    outcome = read_sample("mastodon.json")
    assert [(it["namespace"], it["id"], it["lang"], it["text"]) for it in outcome.records] == [
        ("shore.example", "31", "en", "Crabs\nTide pools & #RockCrabs\nat dawn\n1 < 2"),
        ("dune.example", "31", "fr", "Marée basse"),
    ]
    assert outcome.column("updated_at") == [TEN.replace(hour=12), None]
    assert [it.kind for it in outcome.events] == ["direct message"]


def test_a_mastodon_outbox_names_a_post_as_the_api_does(read_sample):
    outcome = read_sample("mastodon-outbox.json")
    [post] = outcome.records
    assert (post["namespace"], post["id"], post["text"]) == ("shore.example", "31", "Tide pools")
    assert (post["lang"], post["created_at"]) == ("en", TEN)
    assert [it.kind for it in outcome.events] == ["repost", "direct message"]


def test_bluesky_deletes_a_post_by_the_id_that_it_was_given(read_sample):
    outcome = read_sample("bluesky.jsonl")
    ids = [f"at://did:plc:{name}/app.bsky.feed.post/3k1" for name in ("ada", "bo")]
    assert outcome.column("id") == ids
    assert outcome.column("text") == ["Tide pools &amp; crabs", "Kelp forests"]  # never escaped
    assert (outcome.records[0]["created_at"], outcome.column("updated_at")) == (TEN, [None, ELEVEN])
    assert deletions(outcome) == [(outcome.records[0]["namespace"], ids[0])]
    assert len(outcome.events) == 4


def test_reddit_is_read_from_zstd_with_a_long_window(read, samples):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    packed = packer.compress(samples["reddit.jsonl"]) + packer.flush()
    with pytest.raises(zstd.ZstdError):
        zstd.decompress(packed)
    comment, submission = read("RC_2024-03.zst", packed).records
    assert (comment["text"], comment["updated_at"]) == ("> Tide pools\u200b", None)
    assert (submission["title"], submission["text"]) == ("Kelp & otters", None)
    assert (submission["kind"], submission["updated_at"]) == ("post", ELEVEN)
    assert comment["created_at"] == submission["created_at"] == TEN
    assert comment["namespace"] != submission["namespace"]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_mastodon_context_gives_the_statuses_above_and_below(read, samples, indent):
    first, *others = json.loads(samples["mastodon.json"])
    context = json.dumps({"ancestors": [first], "descendants": others}, indent=indent)
    assert read({"context.json": context}).records == read("a", samples["mastodon.json"]).records


def test_a_reddit_listing_gives_its_posts_and_their_replies(read_sample):
    outcome = read_sample("reddit-listing.json")
    assert [(it["namespace"], it["id"], it["text"]) for it in outcome.records] == [
        ("reddit-submissions", "s1", "Kelp & otters"),
        ("reddit-comments", "c1", "Sea urchins too"),
        ("reddit-comments", "c2", "And rock crabs"),
    ]
    assert [it.kind for it in outcome.events] == ["link to more comments", "direct message"]


def test_bluesky_feeds_searches_and_threads_give_the_ids_of_jetstream(read, read_sample, samples):
    feed = read_sample("bluesky-feed.json").records
    assert feed[0]["id"] == read_sample("bluesky.jsonl").records[0]["id"]
    assert [(it["author"], it["text"], it["created_at"]) for it in feed] == [
        ("did:plc:ada", "Tide pools & crabs", TEN),
        ("did:plc:bo", "Kelp forests", ELEVEN),
    ]
    first, second = (it["post"] for it in json.loads(samples["bluesky-feed.json"])["feed"])
    gone = {"uri": first["uri"], "notFound": True}
    for page in (
        {"posts": [first, second], "cursor": "2"},
        {"thread": {"post": first, "parent": gone, "replies": [{"post": second}]}},
        {"records": [{"uri": it["uri"], "value": it["record"]} for it in (first, second)]},
    ):
        assert read("a.json", json.dumps(page)).records == feed
    assert not any(read("a.json", '{"feed": []}'))


def test_spans_of_a_file_give_each_post_and_notice_once(read, samples):
    content = samples["twitter-v1.jsonl"] * 20
    parts = read("a", content, spans=[Span(0, 999), Span(999, 7000), Span(7000)])
    assert parts.records == read("a", content).records
    assert (len(parts.records), len(parts.events)) == (60, 40)


def test_a_line_that_is_no_post_is_set_aside_alone(read, samples):
    outcome = read("a", samples["twitter-v1.jsonl"] + b'{"a":1}\n{"text":[1]}\n{"id":\n')
    assert outcome.reasons == ["not a record", "wrong type", "broken JSON"]
    assert ([it.line for it in outcome.set_aside], len(outcome.records)) == ([6, 7, 8], 3)


@pytest.mark.parametrize(
    "others",
    [
        {"author_id": "7", "conversation_id": "1", "created_at": "2024-03-25", "lang": "en"},
        {"id_str": "1", "user": "ada"},
        {"user": {"screen_name": "ada"}, "entities": {}},
        {"id_str": "1", "user": {"screen_name": "ada"}, "kind": "post"},
        {"id_str": "1", "user": {"screen_name": "ada"}, "keyphrases": []},
        {"subreddit": "shore", "created_utc": 1711360800, "body": "b"},
        {"data": [{"text": "inner"}], "items": [{"title": "inner"}]},
        {"data": {"id": "1", "text": "inner"}, "type": "Create", "object": "x"},
        {"title": "T", "abstract": "A", "n_citation": 1, "references": ["Sand dunes"]},
        {"title": "T", "paper_id": "1", "DOI": "10.5555/x", "categories": "cs"},
    ],
)
def test_our_own_records_are_never_taken_for_a_platforms(read, others):
    line = json.dumps(others | {"id": "007", "text": " a &amp; <b>b</b> "}) + "\n"
    [record] = read("a.jsonl", line).records
    assert (record["id"], record["text"]) == ("007", " a &amp; <b>b</b> ")
    assert record.keys() >= others.keys()


def test_naming_the_format_or_a_member_reads_the_objects_as_they_are(read_sample):
    for options in ({"format": "jsonl"}, {"column": {"text": "body"}}):
        assert read_sample("reddit.jsonl", **options).column("text")[0].startswith("&gt;")


def test_a_time_outside_the_calendar_does_not_cost_the_post(read, samples):
    line = samples["bluesky.jsonl"].splitlines()[0].replace(b"2024-03-25T12", b"0001-01-01T00")
    [post] = read("a", line).records
    assert (post["created_at"], post["created_at_raw"]) == (None, "0001-01-01T00:00:00+02:00")
