"""The words of an output, each with the input tokens that it translates."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.derivation import Derivation
from vanda_py.core.vocabulary import ANY_WORD_ID, tokenize
from vanda_py.runtime.arrays import OUT_OF_SPACE, Array, Scratch
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64
from vanda_py.text.scripts import kind_of
from vanda_py.text.tokens import JOINER, Sentence, Token, chunks

Range = tuple[int, int]

_SPACE = Scratch(lambda size: (np.empty((size, 3), np.int32), np.empty((size, 3), np.int32)), 1 << 10)


class Output(NamedTuple):
    """A finished output."""

    words: list[Token]
    sentences: Sequence[Sentence]
    """Those of the input."""

    @staticmethod
    def joined(outputs: Iterable[Output]) -> Output:
        """Return the outputs for the sentences of one text as one."""
        words, sentences = zip(*outputs, strict=True)
        return Output([word for row in words for word in row], [sentence for row in sentences for sentence in row])

    @property
    def text(self) -> str:
        """What the user sees."""
        return "".join([word.gap + word.text for word in self.words])

    @property
    def links(self) -> list[tuple[Range, Range]]:
        """Pairs of ranges of characters, in the raw input and in `text`."""
        links, stop = set[tuple[Range, Range]](), 0
        for word in self.words:
            start, stop = stop + len(word.gap), stop + len(word.gap) + len(word.text)
            links.update(((source.start, source.stop), (start, stop)) for source in word.sources if word.text)
        return sorted(links)

    @property
    def alignment(self) -> list[tuple[int, int]]:
        """Pairs of positions of words, in the raw input and in `text`, both split at blanks."""
        texts = self.sentences[0].raw, self.text
        left, right = ([chunk.start for chunk in chunks(text, 0, len(text))] for text in texts)
        return sorted({(bisect_right(left, i) - 1, bisect_right(right, j) - 1) for (i, _), (j, _) in self.links})

    @property
    def token_alignment(self) -> list[tuple[int, int]]:
        """Pairs of positions of the tokens that the grammar read, and of `words`."""
        places = {token: i for i, token in enumerate(token for each in self.sentences for token in each.tokens)}
        words = enumerate(word for word in self.words if word.text)
        return sorted((places[source], j) for j, word in words for source in word.sources if source in places)


def _untraced(value: str) -> list[Token]:
    return [Token(word, word) for word in tokenize(value)]


def traced_words(value: str, derivation: Derivation) -> list[list[Token]]:
    """Return the words of a derivation's value, in one row for each sentence of its input."""
    input = derivation.origin.input
    words, tokens = _untraced(value), [token for sentence in input.sentences for token in sentence.tokens]
    for place, arc, is_copy in _links(derivation):
        word, source = words[place], tokens[arc if input.positions is None else input.positions[arc]]
        if source not in word.sources:
            word.sources = (*word.sources, source)
        if is_copy:
            word.copied, word.text, word.kind = True, source.text, source.kind
    return _by_sentence(words, input.sentences)


def keeps_order(derivation: Derivation) -> bool:
    """Say whether the translations of the `ordered` tokens of a derivation's input are in order."""
    input = derivation.origin.input
    if not any(len(sentence.ordered) > 1 for sentence in input.sentences):
        return True
    tokens = [token for sentence in input.sentences for token in sentence.tokens]
    read = (tokens[arc if input.positions is None else input.positions[arc]] for _, arc, _ in _links(derivation))
    starts = [token.start for token in read if any(token in sentence.ordered for sentence in input.sentences)]
    return starts == sorted(starts)


def guessed_words(value: str, sentences: Sequence[Sentence]) -> list[list[Token]]:
    """As `traced_words`, for a value without a derivation: only equal words and numbers are linked, in their order."""
    words, unused = _untraced(value), [token for sentence in sentences for token in sentence.tokens]
    for word in words:
        if source := next((token for token in unused if _likeness(token) == _likeness(word)), None):
            word.sources = (source,)
            unused.remove(source)
    return _by_sentence(words, sentences)


def _likeness(token: Token) -> str:
    word = token.word.strip(JOINER)
    return "" if kind_of(word or JOINER) == "number" else word


def _by_sentence(words: list[Token], sentences: Sequence[Sentence]) -> list[list[Token]]:
    rows = [words]
    if len(sentences) > 1:
        numbers = {token: number for number, sentence in enumerate(sentences) for token in sentence.tokens}
        rows, number = [[] for _ in sentences], 0
        for word in words:
            number = max(number, numbers[word.sources[0]]) if word.sources else number
            rows[number].append(word)
    for row in filter(None, rows):
        row[0].gap = ""
    return rows


def _links(derivation: Derivation) -> list[list[int]]:
    """Return (output word, input arc, whether it is copied) for each link."""
    origin = derivation.origin
    grammar = origin.grammar
    source, target = (grammar.interpretation(on).yields for on in (origin.source, grammar.other_than(origin.source)))
    is_reversed = origin.source != next(iter(grammar.interpretations))
    rules = (*source, *target, *grammar.links)

    def attempt(space: tuple[Array, Array]) -> list[list[int]] | None:
        count = _trace(derivation.steps, origin.matches, origin.read_arcs, *rules, is_reversed, *space)
        return None if count == OUT_OF_SPACE else space[1][:count].tolist()

    refusal = "the output has more than {limit:,} links"
    return _SPACE.run(attempt, at_least=len(derivation.steps), limit=limits.DERIVATION_RULES, refusal=refusal)  # type: ignore[no-any-return]


@inline
def _is_linked(links: Array, first: int, stop: int, source: int, target: int) -> bool:
    """A rule without links of its own links each of its words to each."""
    for index in range(first, stop):
        if links[index].source == source and links[index].target == target:
            return True
    return first == stop


@kernel
def _trace(
    steps: Array,
    matches: Array,
    read_arcs: Array,
    source_offsets: Array,
    sources: Array,
    target_offsets: Array,
    targets: Array,
    link_offsets: Array,
    links: Array,
    is_reversed: bool,
    work: Array,
    found: Array,
) -> int:
    """Walk the output from left to right. `work` holds the end of each step's subtree, and a stack of places."""
    ends, stack_steps, stack_places = work[:, 0], work[:, 1], work[:, 2]
    for index in range(len(steps) - 1, -1, -1):
        ends[index] = index + 1
        for _ in range(steps[index].rank):
            ends[index] = ends[ends[index]]
    stack_steps[0], stack_places[0] = 1, 0
    depth = words = count = 0
    while depth >= 0:
        step, place = steps[stack_steps[depth]], stack_places[depth]
        stack_places[depth] += 1
        if target_offsets[step.rule] + place == target_offsets[step.rule + 1]:
            depth -= 1
            continue
        symbol = targets[target_offsets[step.rule] + place]
        if symbol < 0:
            child = stack_steps[depth] + 1
            for _ in range(~symbol):
                child = ends[child]
            depth += 1
            stack_steps[depth], stack_places[depth] = child, 0
            continue
        read = matches[step.match].first_read
        for other in range(source_offsets[step.rule + 1] - source_offsets[step.rule]):
            if sources[source_offsets[step.rule] + other] < 0:
                continue
            i, j = (int64(place), int64(other)) if is_reversed else (int64(other), int64(place))
            if _is_linked(links, link_offsets[step.rule], link_offsets[step.rule + 1], i, j):
                if count == len(found):
                    return OUT_OF_SPACE
                is_copy = symbol == ANY_WORD_ID and read_arcs[read] == matches[step.match].arc
                found[count, 0], found[count, 1], found[count, 2] = words, read_arcs[read], is_copy
                count += 1
            read += 1
        words += 1
    return count
