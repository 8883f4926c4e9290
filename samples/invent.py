"""Writes the tutorials' inputs, all invented: a town desk's Twitter archive, and some papers.

python samples/invent.py FOLDER
"""

import json
import random
import sys
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

DAYS, POSTS_A_DAY = 56, 150
FIRST_DAY = datetime(2026, 1, 12, tzinfo=UTC)

# A subject, and its phrases from the commonest down.
NEWS = {
    "harbour": "ferry terminal, electric ferry, harbour dredging, ticket prices, island route, "
    "fishing fleet, mooring fees, lifeboat station",
    "streets": "cycle lane, night bus, parking permits, road works, speed limit, ring road, "
    "school crossing, bus station",
    "energy": "heat pump, solar panels, wind farm, energy bills, loft insulation, "
    "battery storage, charging points",
    "council": "council budget, housing plan, public library, town hall, property tax, "
    "planning committee, youth centre",
    "weekend": "farmers market, food trucks, craft fair, brass band, town square, street theatre",
    "festival": "lantern festival, light parade, paper boats, festival tickets, choir concert",
    "flood": "flood warning, river level, stone bridge, emergency shelter, sand bags, "
    "power cut, rescue boats",
}
OPENINGS = [
    *["", "So, ", "Well, ", "And now: ", "Once again, ", "For those who asked: ", "Also: "],
    *["Here we go. ", "Oh, and ", "As before, ", "Just in: ", "Meanwhile, "],
]
POSTS = [
    "what will the {} do to the {}?",
    "more on the {} and the {} soon.",
    "you asked about the {}, and about the {} too.",
    "is the {} enough without the {}?",
    "first the {}, and now the {}.",
    "all we know about the {} and the {} is here.",
    "who is behind the {}, and why the {}?",
    "we were at the {}, then at the {}.",
    "not everyone is for the {}, or for the {}.",
    "there is more to the {} than the {}.",
]
ENDINGS = ["", " Tell us.", " More below.", " What about you?", " We will be there.", " 📷"]

STUDIES = {
    "soil": "soil moisture, drip irrigation, olive groves, water stress, crop yield, cover crops",
    "coast": "sea level, salt marsh, coastal erosion, storm surge, sediment transport, tide gauges",
    "bees": "wild bees, pollination services, habitat loss, flower strips, pesticide exposure",
    "models": "deep learning, satellite imagery, crop mapping, training data, transfer learning",
}
TITLES = ["{} and {} revisited", "On {} under {}", "From {} to {}", "{} with and without {}"]
SENTENCES = [
    "Little is known about how {} relates to {}.",
    "We measure {} together with {}.",
    "Our results link {} to {}.",
    "We compare {} across levels of {}.",
    "Changes in {} precede those in {}.",
]
ARTICLE = """<article><front><article-meta>
<article-id pub-id-type="publisher-id">paper-{number}</article-id>
<title-group><article-title>{title}</article-title></title-group>
<pub-date><year>{year}</year></pub-date>
<abstract><p>{abstract}</p></abstract>
<kwd-group>{keywords}</kwd-group>
</article-meta></front><back><ref-list>{references}</ref-list></back></article>
"""
REFERENCE = "<ref><element-citation><article-title>{}</article-title></element-citation></ref>"

chance = random.Random(7)


def some(phrases: str, count: int) -> list[str]:
    """Earlier phrases are likelier."""
    keyed = enumerate(phrases.split(", "), 2)
    return [it for _, it in sorted(keyed, key=lambda it: chance.expovariate(1 / it[0]))][:count]


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def post(day: int) -> str:
    weekend = 5 if day % 7 > 4 else 1
    festival = 7 * 0.75 ** abs(day - 24)
    flood = 0.12 + {DAYS - 3: 0.4, DAYS - 2: 1.5, DAYS - 1: 9}.get(day, 0)
    weights = [5, 4, 1 + 3 * day / DAYS, 3, weekend, festival, flood]
    [subject] = chance.choices(list(NEWS.values()), weights)
    first, second = some(subject, 2)
    if chance.random() < 0.1:
        [second] = some(chance.choice(list(NEWS.values())[:5]), 1)
    opening, body = chance.choice(OPENINGS), chance.choice(POSTS).format(first, second)
    body = body if opening.endswith((", ", ": ", "and ")) else sentence(body)
    return opening + body + chance.choice(ENDINGS)


def write_archive(file: Path) -> None:
    tweets = []
    for day in range(DAYS):
        texts = [post(day) for _ in range(round(POSTS_A_DAY * chance.uniform(0.8, 1.2)))]
        if day == DAYS - 1:  # one post in many copies, which is no trend
            texts += [
                f"@reader{n} Enter our prize draw: https://example.org/{n}" for n in range(90)
            ]
        for text in texts:
            time = FIRST_DAY + timedelta(days=day, seconds=chance.randrange(86_400))
            tweet = {"id_str": str(10_000 + len(tweets)), "full_text": text, "lang": "en"}
            tweets.append({"tweet": tweet | {"created_at": f"{time:%a %b %d %H:%M:%S +0000 %Y}"}})
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data/tweets.js", f"window.YTD.tweets.part0 = {json.dumps(tweets)}")


def write_papers(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for number in range(240):
        year = 2019 + number // 30
        [subject] = chance.choices(list(STUDIES.values()), [4, 4, 3, 9 if year == 2026 else 0.5])
        *own, cited = some(subject, 5)
        abstract = [it.format(*chance.sample(own, 2)) for it in chance.sample(SENTENCES, 4)]
        titles = [chance.choice(TITLES).format(cited, chance.choice(own)) for _ in range(4)]
        article = ARTICLE.format(
            number=number,
            year=year,
            title=sentence(chance.choice(TITLES).format(*own[:2])),
            abstract=" ".join(abstract),
            keywords="".join(f"<kwd>{it}</kwd>" for it in [*own[:3], cited]),
            references="".join(REFERENCE.format(sentence(it)) for it in titles),
        )
        (folder / f"paper-{number:03}.xml").write_text(article, "utf-8")


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir(parents=True, exist_ok=True)
    write_archive(target / "twitter-archive.zip")
    write_papers(target / "papers")
