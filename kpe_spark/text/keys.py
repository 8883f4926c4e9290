"""A word's key: its lower-case singular, by which phrases are grouped.

Keys are stored in results and IDF tables. Any change to what this module gives needs a new
`KEY_VERSION`.
"""

import functools
import unicodedata

import numpy as np

from kpe_spark.columnar import strings
from kpe_spark.columnar.growing import Numbering
from kpe_spark.columnar.hashing import hash_bytes, hash_strings
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.strings import Strings, copy_bytes, packed

KEY_VERSION = 1

PLAIN_SIGNS = str.maketrans("\u2019\u02bc\u2010\u2011\u2013", "''---", "\xad")

# Words that end as plurals do, but have no singular or mean something else without the s.
_UNCHANGED = """
    achilles adidas aids alias alps always andes angeles arkansas asbestos athens atlas bahamas
    barbados barnes bayes beatles bias brussels canvas caracas caries chaos charles christmas
    clothes collins congrats congratulations cosmos dallas davos devops diabetes dickens douglas
    earnings emirates esports ethos faeces feces forbes francis goods hamas headquarters
    hercules herpes higgs holmes honduras hopkins hughes itunes james jeans jones kansas keynes
    krebs kubernetes kudos laos leeds lens macos madras maldives mars massachusetts means measles
    mercedes miniseries molasses moses mumps naples netherlands news nicholas nowadays odds orleans
    outskirts overseas paas pancreas pandas pants pathos perhaps philippines postgres rabies reuters
    reynolds rhinoceros saas sars scabies series seychelles siemens socrates sometimes species
    starbucks stokes subspecies texas thames thanks thomas trans vegas wales whereas wikileaks
    williams xmas cmos mems nems
"""
# Other words in -ics name a field, as physics does.
_PLURALS_IN_ICS = """
    academic alcoholic anesthetic antibiotic catholic ceramic characteristic classic cleric clinic
    comic cosmetic critic demographic diabetic epic epidemic fabric fanatic harmonic heuristic
    hispanic infographic lyric medic metaheuristic metric mic microplastic mimic mosaic narcotic
    pandemic paramedic phenolic pic picnic plastic probiotic relic republic rubric skeptic tactic
    topic
"""
_ADD_S = """
    ad cd db deli dj ev id indie moustache mp mustache nn pc safari ski tsunami tv ui vm
    ache api aussie avalanche bikini brownie bureau cache calorie cliche cookie cpu emoji freebie
    goalie gpu gui guru headache hippie hindu hoodie iraqi israeli kiwi kpi menu movie nazi newbie
    niche pakistani plateau prairie rabbi rookie saudi selfie smoothie taxi tpu veggie wiki zombie
"""
_ADD_ES = """
    alias atlas bias bonus bus campus canvas cargo caucus census coronavirus domino echo fetus focus
    gas genius hero lens mango mosquito potato retrovirus sinus status superhero surplus tomato
    circus minibus octopus syllabus tornado torpedo veto virus volcano walrus zero
"""
_BEFORE_MEN = """
    business businesswo camera chair congress congresswo crafts fire fisher fresh gentle gun police
    policewo sales service spokes sports states trades work
"""
_IRREGULAR = """
    cacti:cactus formulae:formula genera:genus millennia:millennium oases:oasis
    bookshelves:bookshelf grandchildren:grandchild housewives:housewife schoolchildren:schoolchild
    algae:alga analyses:analysis appendices:appendix automata:automaton bacteria:bacterium
    calves:calf children:child corpora:corpus crises:crisis criteria:criterion diagnoses:diagnosis
    elves:elf feet:foot fungi:fungus geese:goose halves:half hypotheses:hypothesis indices:index
    knives:knife larvae:larva leaves:leaf lives:life loaves:loaf loci:locus matrices:matrix men:man
    metastases:metastasis mice:mouse midwives:midwife nuclei:nucleus parentheses:parenthesis
    phenomena:phenomenon prostheses:prosthesis quizzes:quiz scarves:scarf shelves:shelf
    spectra:spectrum stimuli:stimulus syntheses:synthesis teeth:tooth theses:thesis thieves:thief
    vertices:vertex wives:wife wolves:wolf women:woman
"""
_EXCEPTIONS = {
    **{word: word for word in _UNCHANGED.split()},
    **{word + "s": word for word in (_PLURALS_IN_ICS + _ADD_S).split()},
    **{word + "es": word for word in _ADD_ES.split()},
    **{word + "men": word + "man" for word in _BEFORE_MEN.split()},
    **dict(pair.split(":") for pair in _IRREGULAR.split()),
}

_NOT_PLURAL = packed("ss us is ics 's .js")
_DROP_ES = packed("sses xes ches shes zzes")
_IES = packed("ies")


def keys_of(words: list[str]) -> list[str]:
    return strings.to_list(singular(lower_case(strings.from_list(words))))


def lower_case(words: Strings) -> Strings:
    """Lower case, with one spelling for accents, ligatures, apostrophes and hyphens."""
    lower, unusual = _lower_ascii(words)
    if not len(unusual):
        return lower
    plain = [
        unicodedata.normalize("NFKC", word).lower().translate(PLAIN_SIGNS)
        for word in strings.to_list(strings.take(words, unusual))
    ]
    rows = np.arange(len(words.offsets) - 1, dtype=np.int32)
    rows[unusual] = len(rows) + np.arange(len(unusual))
    return strings.take(strings.concatenate(lower, strings.from_list(plain)), rows)


@kernel
def _lower_ascii(words: Strings) -> tuple[Strings, np.ndarray]:
    """With the words that are not all ASCII."""
    data, offsets = words.data[words.offsets[0] : words.offsets[-1]].copy(), words.offsets.copy()
    offsets -= words.offsets[0]
    for at in range(len(data)):
        data[at] |= 0x20 * (ord("A") <= data[at] <= ord("Z"))
    is_unusual, word = np.zeros(len(offsets), np.bool_), 0
    for at in range(len(data)):
        if data[at] >= 0x80:
            while offsets[word + 1] <= at:
                word += 1
            is_unusual[word] = True
    return Strings(data, offsets), np.flatnonzero(is_unusual).astype(np.int32)


def singular(lower: Strings) -> Strings:
    """The singulars of words in lower case. Of a hyphenated word, the last part changes."""
    plurals, singulars = _exceptions()
    last_parts, hashes = _last_parts(lower)
    return _singular(lower, last_parts, plurals.find(hashes), singulars)


@functools.cache
def _exceptions() -> tuple[Numbering, Strings]:
    plurals = Numbering.of(hash_strings(strings.from_list(list(_EXCEPTIONS))))
    return plurals, strings.from_list(list(_EXCEPTIONS.values()))


@step
def last_part_start(data: np.ndarray, start: int, end: int) -> int:
    while end > start and data[end - 1] != ord("-"):
        end -= 1
    return end


@kernel
def _last_parts(words: Strings) -> tuple[np.ndarray, np.ndarray]:
    starts = np.empty(len(words.offsets) - 1, np.int32)
    hashes = np.empty(len(starts), np.uint64)
    for word in range(len(starts)):
        starts[word] = last_part_start(words.data, words.offsets[word], words.offsets[word + 1])
        hashes[word] = hash_bytes(words.data, starts[word], words.offsets[word + 1])
    return starts, hashes


@step
def _ends_with(last_four: int, endings: np.ndarray) -> bool:
    found = False
    for i in range(len(endings)):
        for mask in (0xFFFF, 0xFFFFFF, 0xFFFFFFFF):
            found |= last_four & mask == endings[i]
    return found


@kernel
def _singular(
    words: Strings, last_parts: np.ndarray, exceptions: np.ndarray, singulars: Strings
) -> Strings:
    # No singular is more than two letters longer than its plural.
    data = np.empty(words.offsets[-1] - words.offsets[0] + 2 * len(last_parts), np.uint8)
    offsets = np.zeros(len(words.offsets), np.int32)
    for word, exception in enumerate(exceptions):
        start, end, at = words.offsets[word], words.offsets[word + 1], offsets[word]
        if exception >= 0:
            at = copy_bytes(words.data, start, last_parts[word], data, at)
            start, end = singulars.offsets[exception], singulars.offsets[exception + 1]
            offsets[word + 1] = copy_bytes(singulars.data, start, end, data, at)
            continue
        at = copy_bytes(words.data, start, end, data, at)
        if end - last_parts[word] > 3 and data[at - 1] == ord("s"):
            last_four = 0
            for i in range(at - 4, at):
                last_four = last_four << 8 | data[i]
            if _ends_with(last_four, _IES) and end - last_parts[word] > 4:
                data[at - 3], at = ord("y"), at - 2
            elif not _ends_with(last_four, _NOT_PLURAL):
                at -= 2 if _ends_with(last_four, _DROP_ES) else 1
        offsets[word + 1] = at
    return Strings(data[: offsets[-1]], offsets)
