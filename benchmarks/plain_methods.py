"""The two papers' methods, written the usual way. The tests use them as oracles.

They start from our tokens and parts of speech, and the taggers from our features too.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np
import pycrfsuite
import torch
from sklearn.naive_bayes import CategoricalNB
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from kpe_spark.columnar import strings
from kpe_spark.rankers.naive_bayes import TIE_BREAK
from kpe_spark.taggers.encoder import plain_ids
from kpe_spark.taggers.neural import NeuralTagger
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.roles import MODIFIER, NOTHING, NOUN, OWNER_MARK, VERB
from kpe_spark.text.spans import Spans
from kpe_spark.text.tokens import OPENS_SENTENCE

Phrase = tuple[str, ...]


class Token(NamedTuple):
    key: str
    role: int
    field: str
    sentence: int


def tokens_of(batch: Analysis) -> list[list[Token]]:
    keys = strings.to_arrow(batch.words.keys).take(batch.ids).to_pylist()
    fields = np.array(batch.passages.field_names)[batch.passages.fields[batch.passage_of]]
    sentences = np.cumsum(batch.tokens.flags & OPENS_SENTENCE)
    tokens = list(map(Token, keys, batch.roles.tolist(), fields.tolist(), sentences.tolist()))
    return [tokens[start:end] for start, end in pairwise(batch.documents)]


def phrases_of(batch: Analysis, spans: Spans) -> list[set[Phrase]]:
    keys = [token.key for document in tokens_of(batch) for token in document]
    phrases = [tuple(keys[start:end]) for start, end in zip(spans.starts, spans.ends, strict=True)]
    return [set(phrases[first:end]) for first, end in pairwise(spans.offsets)]


def candidates(tokens: list[Token], phrase_fields: tuple | None) -> Iterator[tuple[int, Phrase]]:
    """Each (adjective)*(noun)+ and its parts of up to three words, with where they start."""
    start = 0
    for end, (token, after) in enumerate(zip(tokens, [*tokens[1:], None], strict=True), 1):
        if token.role < MODIFIER:
            start = end
            continue
        if after and after.sentence == token.sentence and after.role >= token.role:
            continue
        joining = phrase_fields is None or token.field in phrase_fields
        for first in range(start, end):
            for last in range(first + 1, end + 1):
                fits = last - first <= (3 if joining else 1)
                whole = joining and (first, last) == (start, end)
                if tokens[last - 1].role == NOUN and (fits or whole):
                    yield first, tuple(it.key for it in tokens[first:last])
        start = end


def by_mean(tokens: list[Token], words: dict[str, float]) -> dict[Phrase, float]:
    return {
        phrase: sum(words[key] for key in set(phrase)) / len(set(phrase))
        for _, phrase in candidates(tokens, ("title", "abstract"))
    }


def tfidf(documents: list[list[Token]]) -> list[dict[Phrase, float]]:
    holders = Counter(key for tokens in documents for key in {token.key for token in tokens})
    scores = []
    for tokens in documents:
        counts = Counter(it.key for it in tokens if it.role not in (NOTHING, OWNER_MARK))
        most = max(counts.values(), default=1)
        words = {
            key: count / most * math.log2((len(documents) + 1) / (holders[key] + 1))
            for key, count in counts.items()
        }
        scores.append(by_mean(tokens, words))
    return scores


def textrank(documents: list[list[Token]]) -> list[dict[Phrase, float]]:
    scores = []
    for tokens in documents:
        linked = [token for token in tokens if token.role >= VERB]
        pairs = Counter(
            tuple(sorted((one.key, other.key)))
            for _, sentence in groupby(linked, lambda token: token.sentence)
            for one, other in pairwise(sentence)
            if one.key != other.key
        )
        graph = nx.Graph()
        graph.add_weighted_edges_from((*pair, count) for pair, count in pairs.items())
        ranks = {
            key: rank * len(graph)
            for key, rank in nx.pagerank(graph, tol=1e-8, max_iter=999).items()
        }
        scores.append(by_mean(tokens, defaultdict(lambda: 0.15, ranks)))
    return scores


class NaiveBayes:
    """scikit-learn's, on the bins that our model chose."""

    def __init__(
        self, documents: list[list[Token]], gold: list[set[Phrase]], cuts: list, min_count: int
    ) -> None:
        self._documents, self._cuts, self._min_count = len(documents), cuts, min_count
        self._holders = Counter()
        for tokens in documents:
            phrases = {phrase for _, phrase in candidates(tokens, None)}
            self._holders.update(phrases | {(token.key,) for token in tokens})
        described = [self._describe(tokens, own=1) for tokens in documents]
        rows = [row for features in described for row in features.values()]
        labels = [
            it in right for features, right in zip(described, gold, strict=True) for it in features
        ]
        self._classifier = CategoricalNB().fit(self._binned(rows), labels)

    def score(self, documents: list[list[Token]]) -> list[dict[Phrase, float]]:
        described = [self._describe(tokens, own=0) for tokens in documents]
        rows = [row for features in described for row in features.values()]
        no, yes = self._classifier.predict_log_proba(self._binned(rows)).T
        scores = iter((yes - no + TIE_BREAK * np.array(rows)[:, 0]).tolist())
        return [dict(zip(features, scores, strict=False)) for features in described]

    def _describe(self, tokens: list[Token], own: int) -> dict[Phrase, tuple[float, float]]:
        places = defaultdict(list)
        for start, phrase in candidates(tokens, None):
            places[phrase].append(start)
        features = {}
        for phrase, starts in places.items():
            if len(starts) >= self._min_count:
                idf = math.log2((self._documents - own + 1) / (self._holders[phrase] - own + 1))
                features[phrase] = (len(starts) * idf / len(tokens), starts[0] / len(tokens))
        return features

    def _binned(self, rows: list[tuple[float, float]]) -> np.ndarray:
        return np.transpose(list(map(np.searchsorted, self._cuts, np.transpose(rows))))


def crfsuite_tags(tagger: pycrfsuite.Tagger, sentences: list[list[list[str]]]) -> list[int]:
    """Each token of each sentence is a list of attributes."""
    return [int(tag) for sentence in sentences for tag in tagger.tag(sentence)]


class Sentence(NamedTuple):
    rows: torch.Tensor
    letters: list[bytes]
    features: torch.Tensor


class PaddedEncoder:
    """Our stored weights in torch's own bidirectional layers, on padded batches."""

    def __init__(self, arrays: dict[str, np.ndarray], longest_word: int = 32) -> None:
        self._weights = {name: torch.tensor(it) for name, it in arrays.items() if "." in name}
        self._longest_word = longest_word
        self._spelling, self._lstm = map(self._bidirectional, ["spelling", "lstm"])

    def states(self, sentences: list[Sentence]) -> torch.Tensor:
        weights, lengths = self._weights, [len(it.rows) for it in sentences]
        words = [word[: self._longest_word] or b"\0" for it in sentences for word in it.letters]
        longest = max(map(len, words))
        letters = torch.tensor([list(word.ljust(longest)) for word in words]).T
        characters = weights["encoder.characters.weight"][letters]
        packed = pack_padded_sequence(characters, list(map(len, words)), enforce_sorted=False)
        spelt = torch.cat(list(self._spelling(packed)[1][0]), dim=1).split(lengths)
        features = pad_sequence([it.features for it in sentences])
        embedded = weights["encoder.words.weight"][pad_sequence([it.rows for it in sentences])]
        inputs = torch.cat([embedded, pad_sequence(list(spelt)), features], dim=2)
        packed = pack_padded_sequence(inputs, lengths, enforce_sorted=False)
        return pad_packed_sequence(self._lstm(packed)[0])[0]

    def _bidirectional(self, name: str) -> nn.LSTM:
        state = {
            key.rpartition(".")[2] + ending: value
            for direction, ending in enumerate(["", "_reverse"])
            for key, value in self._weights.items()
            if key.startswith(f"encoder.{name}.directions.{direction}.")
        }
        sizes = state["weight_ih_l0"].shape[1], state["weight_hh_l0"].shape[1]
        lstm = nn.LSTM(*sizes, bidirectional=True)
        lstm.load_state_dict(state)
        return lstm

    def _linear(self, name: str, inputs: torch.Tensor) -> torch.Tensor:
        weights = self._weights
        return nn.functional.linear(inputs, weights[f"{name}.weight"], weights.get(f"{name}.bias"))


class PaddedBiLstm(PaddedEncoder):
    """Any of the reading-time paper's five."""

    def attention(self, states: torch.Tensor, sentences: list[Sentence]) -> torch.Tensor:
        scores = self._linear("attention.2", self._linear("attention.0", states).tanh()).sigmoid()
        is_token = pad_sequence([torch.ones(len(it.rows), 1) for it in sentences])
        scores = (scores + 1e-6) * is_token
        return scores / scores.sum(dim=0)

    @torch.inference_mode()
    def emissions(self, sentences: list[Sentence]) -> torch.Tensor:
        states = self.states(sentences)
        scores = self._linear("output", states)
        if "of_attention.weight" in self._weights:
            scores += self._linear("of_attention", self.attention(states, sentences))
        return scores

    def tags(self, sentences: list[Sentence], batch_size: int = 128) -> list[int]:
        tags = []
        for first in range(0, len(sentences), batch_size):
            batch = sentences[first : first + batch_size]
            for padded, it in zip(self.emissions(batch).argmax(2).T.tolist(), batch, strict=True):
                tags += padded[: len(it.rows)]
        return tags


class UnpackedBiLstm(PaddedBiLstm):
    """Packs nothing: every post is as long as the batch's longest, and so is every word."""

    def __init__(self, arrays: dict[str, np.ndarray], longest_word: int = 32) -> None:
        super().__init__(arrays, longest_word)
        self._spelling_ways, self._lstm_ways = map(_each_way, [self._spelling, self._lstm])

    def states(self, sentences: list[Sentence]) -> torch.Tensor:
        rows, weights = pad_sequence([it.rows for it in sentences]), self._weights
        posts = [it.letters + [b""] * (len(rows) - len(it.letters)) for it in sentences]
        words = [word[: self._longest_word] or b"\0" for post in posts for word in post]
        sizes, longest = torch.tensor(list(map(len, words))), max(map(len, words))
        letters = torch.tensor([list(word.ljust(longest)) for word in words]).T
        characters = weights["encoder.characters.weight"][letters]
        forward, backward = _both_ways(self._spelling_ways, characters, sizes)
        spelt = torch.cat([forward[sizes - 1, torch.arange(len(words))], backward[0]], dim=1)
        inputs = [
            weights["encoder.words.weight"][rows],
            spelt.view(len(sentences), len(rows), -1).transpose(0, 1),
            pad_sequence([it.features for it in sentences]),
        ]
        lengths = torch.tensor([len(it.rows) for it in sentences])
        return torch.cat(_both_ways(self._lstm_ways, torch.cat(inputs, dim=2), lengths), dim=2)


def _each_way(both: nn.LSTM) -> list[nn.LSTM]:
    ways, state = [nn.LSTM(both.input_size, both.hidden_size) for _ in range(2)], both.state_dict()
    for way, ending in zip(ways, ["", "_reverse"], strict=True):
        way.load_state_dict({name: state[name + ending] for name in way.state_dict()})
    return ways


def _both_ways(
    ways: list[nn.LSTM], inputs: torch.Tensor, lengths: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    steps = (lengths - 1 - torch.arange(len(inputs))[:, None]).clamp(min=0)
    reverse = steps, torch.arange(len(lengths))
    return ways[0](inputs)[0], ways[1](inputs[reverse])[0][reverse]


class PaddedBiLstmCrf(PaddedEncoder):
    def __init__(self, arrays: dict[str, np.ndarray], longest_word: int = 32) -> None:
        super().__init__(arrays, longest_word)
        self._transitions = torch.tensor(arrays["transitions"])

    @torch.inference_mode()
    def emissions(self, sentences: list[Sentence]) -> torch.Tensor:
        features = pad_sequence([it.features for it in sentences])
        return self._linear("output", torch.cat([self.states(sentences), features], dim=2))

    def tags(self, sentences: list[Sentence], batch_size: int = 128) -> list[int]:
        tags = []
        for first in range(0, len(sentences), batch_size):
            batch = sentences[first : first + batch_size]
            tags += self._viterbi(self.emissions(batch), [len(it.rows) for it in batch])
        return tags

    def _viterbi(self, emissions: torch.Tensor, lengths: list[int]) -> Iterator[int]:
        bests, sources = [emissions[0]], []
        for step in emissions[1:]:
            best, source = (bests[-1][:, :, None] + self._transitions).max(dim=1)
            bests.append(best + step)
            sources.append(source.tolist())
        for sentence, length in enumerate(lengths):
            path = [int(bests[length - 1][sentence].argmax())]
            for source in reversed(sources[: length - 1]):
                path.append(source[sentence][path[-1]])
            yield from reversed(path)


def sentences_for_torch(batch: Analysis, tagger: NeuralTagger) -> list[Sentence]:
    spelt = tagger.spell(batch.words).take(plain_ids(batch.tokens, batch.ids))
    letters = [word.encode() for word in strings.to_list(spelt.letters)]
    features = torch.tensor(tagger.features_of(batch))
    rows = torch.tensor(spelt.rows).long()
    starts, lengths = tagger.settings.sentences(batch)
    parts = map(slice, starts, starts + lengths)
    return [Sentence(rows[part], letters[part], features[part]) for part in parts]
