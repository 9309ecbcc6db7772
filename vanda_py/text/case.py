"""The grammar sees each word in its usual case. The capitals that a line's style asks for are put back afterwards."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vanda_py.text.guess import Weights, always, guess, learn_weights
from vanda_py.text.spelling import Spelling, Style, first_word
from vanda_py.text.steps import Pair, Step
from vanda_py.text.tokens import JOINER, Sentence, Token

_LEAST_EXAMPLES = 5
_AGAINST_THE_SOURCE = 0.8  # The share of lines that must start otherwise than their source, for outputs to do so.
_MOST_CLUES = 12


def _questions(style: Style) -> tuple[str, str]:
    """Name the cases that training tells apart, for the first letter and for the other words."""
    return f"capital after {style.capital}", f"title after {style.title}"


def _clues(source: Sequence[Token], target: Sequence[Token]) -> list[str]:
    ours, theirs = ([token.word.strip(JOINER).lower() for token in side[:_MOST_CLUES]] for side in (source, target))
    ends = [f"first {theirs[0]}", f"last {target[-1].word.strip(JOINER)}", f"length {min(len(target), _MOST_CLUES)}"]
    return list(dict.fromkeys([*ends, *(f"from {word}" for word in ours), *(f"to {word}" for word in theirs)]))


@dataclass(frozen=True)
class Case(Step, kind="case"):
    """An output follows the style of its input, unless the corpus shows otherwise or the input has no case."""

    source: Spelling
    target: Spelling
    guesses: Mapping[str, Weights] = field(default_factory=dict)
    """For each of `_questions` that the corpus answers, how."""
    lowers_copies: bool = False
    """Whether both sides are tokens in lower case, so that raw input gives what its tokens would."""

    @staticmethod
    def learn(pairs: Sequence[Pair], tokenized: bool) -> Case:
        """Learn from pairs that are cut into tokens."""
        sources, targets = [source for source, _ in pairs], [target for _, target in pairs]
        case = Case(Spelling.learn(sources, targets), Spelling.learn(targets, sources))
        examples: dict[str, list[tuple[Sequence[str], bool]]] = {}
        for source, target in pairs if case.target.is_mixed else ():
            for question, clues, answer in case._examples(source.tokens, target.tokens):
                examples.setdefault(question, []).append((clues, answer))
        guesses = {question: learn_weights(own) for question, own in examples.items() if len(own) >= _LEAST_EXAMPLES}
        for capital in (True, False):
            if (question := _questions(Style(capital))[0]) in guesses:
                against = sum(answer != capital for _, answer in examples[question]) / len(examples[question])
                guesses[question] = always(capital != (against >= _AGAINST_THE_SOURCE))
        return Case(case.source, case.target, guesses, tokenized and case.source.is_lowered and case.target.is_lowered)

    def _examples(self, source: Sequence[Token], target: Sequence[Token]) -> list[tuple[str, Sequence[str], bool]]:
        """A line shows its style only by the words that it would otherwise have in lower case."""
        ours, theirs = self.source.style(source), self.target.style(target)
        if ours.upper or theirs.upper or not (first := first_word(target)):
            return []
        (starts, titles), usual_form = _questions(ours), self.target.usual_form
        found: list[tuple[str, Sequence[str], bool]] = []
        clues = _clues(source, target) if ours.capital is None or len(target) <= _MOST_CLUES else []
        if theirs.capital is not None and usual_form(first.word).islower():
            found.append((starts, clues if ours.capital is None else [], theirs.capital))
        later = (token.word for token in target if token is not first and token.kind == "word")
        if theirs.capital and any(usual_form(word).islower() and word not in self.target.minor for word in later):
            found.append((titles, clues, theirs.title))
        return found

    def prepare(self, sentence: Sentence) -> None:
        sentence.notes["style"] = style = self.source.style(sentence.tokens)
        self.source.normalize(sentence.tokens, style, everywhere=True)

    def prepare_target(self, sentence: Sentence) -> None:
        if self.target.is_mixed:
            self.target.normalize(sentence.tokens, self.target.style(sentence.tokens), everywhere=False)

    def finish(self, words: list[Token], sentence: Sentence) -> None:
        spelling = self.target
        if self.lowers_copies:
            for word in (word for word in words if word.copied and word.kind == "word"):
                word.text = spelling.lower(word.text)
        if not spelling.is_mixed or not (first := first_word(words)):
            return
        style = self._style(words, sentence)
        for word in words:
            if word.kind != "word" or word.copied:
                continue
            if style.upper or (word.sources and all(map(_is_shouted, word.sources))):
                word.text = spelling.upper(word.text)
            elif style.capital if word is first else style.title and word.text not in spelling.minor:
                word.text = spelling.capitalized(word.text)

    def _style(self, words: Sequence[Token], sentence: Sentence) -> Style:
        style: Style = sentence.notes.get("style", Style())
        starts, titles = (self.guesses.get(question) for question in _questions(style))
        needs_clues = any(weights and len(weights) > 1 for weights in (starts, titles))
        clues = _clues(sentence.tokens, words) if needs_clues else []
        capital = guess(starts, clues) if starts else style.capital is not False
        title = guess(titles, clues if len(words) <= _MOST_CLUES else []) if titles else style.title
        return Style(capital, capital and title, style.upper)


def _is_shouted(token: Token) -> bool:
    """Say whether a word was typed in capitals that it does not usually have."""
    return token.kind == "word" and len(token.text) > 1 and token.text.isupper() and not token.word.isupper()
