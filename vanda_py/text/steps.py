"""What a model does to its input before the grammar sees it, and to the output afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from vanda_py.core import limits
from vanda_py.core.automaton import Input, StringAutomaton, checked_words
from vanda_py.core.derivation import Derivation
from vanda_py.core.parts import Part
from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import LimitError
from vanda_py.text.lattice import automaton_of
from vanda_py.text.outputs import Output, guessed_words, traced_words
from vanda_py.text.tokens import Sentence, Token

_LINE_CHARACTERS = 1_000_000

Pair = tuple[Sentence, Sentence]


class Step(Part):
    """One change to text. Steps prepare an input in their order, and finish an output in the reverse order.

    The methods change their arguments. A sentence starts out split at blanks.
    """

    feature_names: Sequence[str] = ()
    """The features of the readings that `prepare` may give to tokens."""

    languages: Sequence[str | None] | None = None
    """The codes of the source and target language, if the step knows them."""

    def prepare(self, sentence: Sentence) -> None:
        """Change the tokens of an input, and keep in its `notes` what `finish` will need."""

    def sentences(self, sentence: Sentence) -> list[Sentence]:
        """Return the parts of a prepared input that are translated one by one."""
        return [sentence]

    def finish(self, words: list[Token], sentence: Sentence) -> None:
        """Change the `text` and `gap` of the words of an output, or add and remove words.

        The note "written" has each word as the grammar wrote it, with its sources.
        """

    def prepare_target(self, sentence: Sentence) -> None:
        """Change the tokens of a reference translation into those that would come into `finish`."""

    def prepare_pair(self, source: Sentence, target: Sentence) -> None:
        """Change both sides of a pair to learn from."""
        self.prepare(source)
        self.prepare_target(target)


class PreparedPair(NamedTuple):
    """A pair as training sees it."""

    source: Sentence
    target: Sentence

    @property
    def ties(self) -> list[tuple[int, int]]:
        """Positions of tokens that must be linked to each other and to nothing else, such as placeholders."""
        tied = [(token.sources[0], j) for j, token in enumerate(self.target.tokens) if token.sources]
        places = {token: i for i, token in enumerate(self.source.tokens)} if tied else {}
        return [(places[token], j) for token, j in tied if token in places]


@dataclass(frozen=True)
class TextProcessing:
    """Steps in a row. An input that is already an automaton is left as it is."""

    steps: tuple[Step, ...] = ()

    @property
    def languages(self) -> Sequence[str | None] | None:
        """The codes of the source and target language, if training was given them."""
        return next((step.languages for step in self.steps if step.languages), None)

    def prepare(self, input: Input) -> Input:
        """Return what the grammar should parse. Its `sentences` hold the raw text, the tokens and the steps' notes."""
        if not self.steps or isinstance(input, StringAutomaton):
            return input
        return automaton_of(self._sentences(input))

    def prepare_sentences(self, input: Input) -> list[Input]:
        """As `prepare`, but with one input for each sentence. Their outputs in a row translate the whole."""
        if not self.steps or isinstance(input, StringAutomaton):
            return [input]
        return [automaton_of([sentence]) for sentence in self._sentences(input)]

    def _sentences(self, input: str | Sequence[str]) -> list[Sentence]:
        # Steps only add tokens, so what is already too long is refused before that work.
        if not isinstance(input, str):
            input = checked_words(input)
        elif len(input) > limits.INPUT_WORDS:
            for line in input.split("\n"):
                checked_words(line)
                if len(line) > _LINE_CHARACTERS:
                    raise LimitError(f"the input has {len(line):,} characters; the limit is {_LINE_CHARACTERS:,}")
        sentences = [Sentence.of(input)]
        for step in self.steps:
            parts = []
            for sentence in sentences:
                step.prepare(sentence)
                parts += step.sentences(sentence)
            sentences = parts
        return sentences

    def prepare_pair(self, source: str, target: str) -> PreparedPair:
        """Return a pair of lines exactly as training prepared its own."""
        pair = PreparedPair(Sentence.of(source), Sentence.of(target))
        for step in self.steps:
            step.prepare_pair(*pair)
        return pair

    def source_words(self, line: str) -> list[str]:
        """Return the words of an input as the grammar reads them, without their other readings."""
        return [word for sentence in self._sentences(line) for word in sentence.words]

    def target_words(self, line: str) -> list[str]:
        """Return the words of a reference as the grammar would produce them."""
        if not self.steps:
            return tokenize(line)
        sentence = Sentence.of(line)
        for step in self.steps:
            step.prepare_target(sentence)
        return sentence.words

    def finish(self, value: Any, origin: Derivation | Input | None = None) -> Any:
        """Return what the user should see for a value.

        `origin` is the value's derivation or, for a value from elsewhere, the result of `prepare`.
        """
        is_changed = self.steps or (isinstance(origin, Derivation) and origin.origin.input.requirements)
        return self.output(value, origin).text if is_changed and isinstance(value, str) else value

    def output(self, value: str, origin: Derivation | Input | None = None) -> Output:
        """As `finish`, but with the words of the result, and the input tokens behind each."""
        input = origin.origin.input if isinstance(origin, Derivation) else origin
        sentences = input.sentences if isinstance(input, StringAutomaton) else ()
        if isinstance(origin, Derivation) and sentences:
            rows = traced_words(value, origin)
        else:
            sentences = sentences or [Sentence("", [])]
            rows = guessed_words(value, sentences)
        for words, sentence in zip(rows, sentences, strict=True):
            sentence.notes["written"] = [(word.word, word.sources) for word in words]
            for step in reversed(self.steps):
                step.finish(words, sentence)
        output = Output([word for words in rows for word in words], sentences)
        for requirement in input.requirements if isinstance(input, StringAutomaton) else ():
            output = requirement.finish(output)
        return output

    def feature_names(self) -> list[str]:
        """Return the features that `prepare` may put on the input."""
        return [name for step in self.steps for name in step.feature_names]


NO_PROCESSING = TextProcessing()
