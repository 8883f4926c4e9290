"""A word's key: its lower-case singular, by which phrases are grouped.

Keys are stored in results and IDF tables. Any change to what this module gives needs a new
`KEY_VERSION`.
"""

import unicodedata

KEY_VERSION = 1

_PLAIN_SIGNS = str.maketrans("\u2019\u02bc\u2010\u2011\u2013", "''---", "\xad")

# Words that end as plurals do, but have no singular or mean something else without the s.
_UNCHANGED = """
    achilles adidas aids alias alps always andes angeles arkansas asbestos athens atlas bahamas
    barbados barnes bayes beatles bias brussels canvas caracas caries chaos charles christmas
    clothes collins congrats congratulations cosmos dallas davos devops diabetes dickens does douglas
    earnings emirates esports ethos faeces feces forbes francis gaas goods hamas headquarters
    hercules herpes higgs holmes honduras hopkins hughes itunes james jeans jones kansas keynes
    krebs kubernetes kudos laos leeds lens macos madras maldives mars massachusetts means measles
    mercedes miniseries molasses moses mumps naples netherlands news nicholas nowadays odds orleans
    outskirts overseas paas pancreas pandas pants pathos perhaps philippines postgres rabies reuters
    reynolds rhinoceros saas sars scabies series seychelles siemens socrates sometimes species
    starbucks stokes subspecies texas thames thanks thomas trans vegas wales whereas wikileaks
    williams xmas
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
    ache api aussie avalanche bikini brownie bureau cache calorie cliche cookie cpu emoji freebie
    goalie gpu gui guru headache hippie hindu hoodie iraqi israeli kiwi kpi menu movie nazi newbie
    niche pakistani plateau prairie rabbi rookie saudi selfie smoothie taxi tpu veggie wiki zombie
"""
_ADD_ES = """
    alias atlas bias bonus bus campus canvas cargo caucus census coronavirus domino echo fetus focus
    gas genius hero lens mango mosquito potato retrovirus sinus status superhero surplus tomato
    tornado torpedo veto virus volcano walrus zero
"""
_IRREGULAR = """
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
    **dict(pair.split(":") for pair in _IRREGULAR.split()),
}
_SHORT_PLURALS = frozenset(["ads", "cds", "djs", "ids", "mps", "pcs", "tvs"])


def lower_case(word: str) -> str:
    """Lower case, with one spelling for accents, ligatures, apostrophes and hyphens."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFKC", word).lower().translate(_PLAIN_SIGNS)


def singular(word: str) -> str:
    """The singular of a word in lower case. Of a hyphenated word, the last part changes."""
    if word in _EXCEPTIONS:
        return _EXCEPTIONS[word]
    if "-" in word:
        head, hyphen, last = word.rpartition("-")
        return head + hyphen + singular(last)
    if not word.endswith("s") or word.endswith(("ss", "us", "is", "ics")) or not word.isalnum():
        return word
    if len(word) <= 3:
        return word[:-1] if word in _SHORT_PLURALS else word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes", "zzes")) else word[:-1]
