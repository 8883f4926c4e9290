"""Tags plain text with a pretrained encoder, fine-tuned on the treebanks.

The treebanks hold few of the words that posts and papers use. The encoder knows them, but is a
thousand times too slow to ship, so the bundled tagger learns from its labels.
"""

import random

import torch
from descent import minimise
from transformers import AutoModelForTokenClassification, AutoTokenizer
from treebanks import NOUNS, Sentence, Word, loss_over_allowed

from kpe_spark.columnar import strings
from kpe_spark.text.characters import classify
from kpe_spark.text.parts_of_speech import TAGS
from kpe_spark.text.tokens import LINK, MENTION, OPENS_SENTENCE, SYMBOL, tokenise

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_LONGEST_SENTENCE = 60
_STAND_INS = {LINK: "http://a", MENTION: "@a", SYMBOL: "♥"}


def split_sentences(texts: list[str]) -> list[list[str]]:
    text = classify(strings.from_list(texts))
    data, sentences = text.data.tobytes(), []
    for start, end, kind, flags in zip(
        *(part.tolist() for part in tokenise(text)[:4]), strict=True
    ):
        if flags & OPENS_SENTENCE:
            sentences.append([])
        sentences[-1].append(_STAND_INS.get(kind) or data[start:end].decode())
    return [forms for forms in sentences if 2 <= len(forms) <= _LONGEST_SENTENCE]


class Teacher:
    def __init__(self) -> None:
        self._tokeniser = AutoTokenizer.from_pretrained(ENCODER)
        self._model = AutoModelForTokenClassification.from_pretrained(ENCODER, num_labels=len(TAGS))

    def learn(self, sentences: list[Sentence]) -> None:
        def loss_of(batch: list[Sentence]) -> torch.Tensor:
            scores = self._scores([[word.form for word in sentence] for sentence in batch])
            allowed = [[tag in word.tags for tag in TAGS] for words in batch for word in words]
            return loss_over_allowed(scores, torch.tensor(allowed))

        batches = self._batches([s[:_LONGEST_SENTENCE] for s in sentences], 32)
        random.Random(0).shuffle(batches)
        minimise(self._model, loss_of, batches, rate=3e-4, weight_decay=0.01)

    @torch.inference_mode()
    def label(self, sentences: list[list[str]]) -> list[Sentence]:
        # The encoder reads lower case, so it cannot tell a name from a common noun.
        labels = [NOUNS if tag in NOUNS else frozenset([tag]) for tag in TAGS]
        self._model.eval()
        labelled = []
        for batch in self._batches(sentences, 64):
            tags = iter(self._scores(batch).argmax(1).tolist())
            labelled += [[Word(form, labels[next(tags)]) for form in forms] for forms in batch]
        return labelled

    def _batches(self, sentences: list[list], size: int) -> list[list[list]]:
        ordered = sorted(sentences, key=len)
        return [ordered[start : start + size] for start in range(0, len(ordered), size)]

    def _scores(self, sentences: list[list[str]]) -> torch.Tensor:
        """A row of tag scores for each word, taken at its first piece."""
        short = [[form[:24] for form in forms] for forms in sentences]
        pieces = self._tokeniser(short, is_split_into_words=True, padding=True, return_tensors="pt")
        rows, columns = [], []
        for row, forms in enumerate(sentences):
            firsts = {word: at for at, word in reversed(list(enumerate(pieces.word_ids(row))))}
            rows += [row] * len(forms)
            columns += [firsts.get(word, 0) for word in range(len(forms))]
        with torch.autocast("cpu", torch.bfloat16):
            return self._model(**pieces).logits[rows, columns].float()
