import itertools
import random

import pyarrow as pa
import pytest

from kpe_spark.dataset.signatures import sign_posts

POST = "Harbour board delays the #NightFerry by 20 minutes, says @ana https://example.org/a"
WORDS = ["".join(it) for it in itertools.product("bdfgkl", "aeiou", "mnpt", "aeiou", "xz")]


def sign(*texts):
    return sign_posts(pa.array(texts, pa.string())).to_pylist()


def meet(*texts):
    first, second = sign(*texts)
    return not set(first["signatures"]).isdisjoint(second["signatures"])


@pytest.mark.parametrize(
    "copy",
    [
        f"RT @ben: {POST}",
        "HARBOUR BOARD delays the night ferry by 45 minutes says @cy http://example.org/b via @dee",
        "Harbour board delays the #nightferry by 20 minutes, says $ACME 🔥",
    ],
)
def test_copies_have_one_wording(copy):
    first, second = sign(POST, copy)
    assert first == second


@pytest.mark.parametrize(
    "near_copy",
    [
        "RT @ben: Harbour board delays the #NightFerry by 20 min…",
        "Harbour staff delays the #NightFerry over 20 minutes, says @ana",
        "Oh no, not again, I shall miss my train! Harbour board delays the night ferry. Typical",
    ],
)
def test_near_copies_meet(near_copy):
    assert meet(POST, near_copy)
    assert len({it["wording"] for it in sign(POST, near_copy)}) == 2


def test_posts_on_one_topic_do_not_meet():
    assert not meet(POST, "We saw seals from the #NightFerry as it left the harbour")
    assert not meet(
        "I do not want to be in the harbour", "I do not want to be in the rain again now"
    )


def test_two_changed_words_always_meet_and_strangers_never():
    chance = random.Random(0)
    for _ in range(300):
        words = chance.sample(WORDS, chance.randint(8, 40))
        post, changed = words[2:], words[2:]
        for _ in range(chance.randint(0, 2)):
            changed.pop(chance.randrange(len(changed)))
        for new in words[: chance.randint(0, 2)]:
            changed.insert(chance.randint(0, len(changed)), new)
        assert meet(" ".join(post), " ".join(changed))
        assert not meet(" ".join(post), " ".join(chance.sample(WORDS, len(post))))


def test_no_words_no_signatures():
    assert [it["signatures"] for it in sign(None, "", "@ana 12")] == [[], [], []]
    assert sign() == []
