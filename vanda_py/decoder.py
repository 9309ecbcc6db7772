"""The decoder: the chain of the public components, and nothing else."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from vanda_py.constraints.glossary import Entries, Glossary
from vanda_py.constraints.prefix import Prefix
from vanda_py.constraints.protocol import Constraint, Request, enforce
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.derivation import Derivation
from vanda_py.core.forest import Forest
from vanda_py.core.grammar import Grammar
from vanda_py.core.lines import require_lines
from vanda_py.features.protocol import Features, hadamard
from vanda_py.grammar.binarize import binarize
from vanda_py.grammar.sources import RuleSource, with_rules_for
from vanda_py.products.input import joint_product, prepare_input
from vanda_py.products.output import DEFAULT_POP_LIMIT, output_product, prepare_output
from vanda_py.products.zones import within_zones
from vanda_py.runtime.parallel import map_in_order
from vanda_py.search.kbest import best_list, k_best
from vanda_py.search.knuth import knuth
from vanda_py.search.mbr import rank_by_risk
from vanda_py.search.passages import Passage, best_passages
from vanda_py.search.rescoring import Rescorer, rescore
from vanda_py.text.outputs import Output, keeps_order
from vanda_py.text.steps import NO_PROCESSING, TextProcessing

DEFAULT_LIST_SIZE = 100

Input = Any
"""Whatever `input_product` takes."""


class Decoder:
    """Translates from one interpretation of a grammar into another. Threads may share one.

    `source` defaults to the first interpretation and `target` to the first other one. A
    `pop_limit` of None makes the search exact. `text` is what happens to input before the
    chain, and to output after it. `rule_sources` give each sentence further rules, and `constraints`
    rule outputs out. `rescorers` rerank the `list_size` best distinct outputs, with
    the weights that the grammar gives to their names. Without `binarized`, forests are in whole rules.
    """

    def __init__(
        self,
        grammar: Grammar,
        features: Features | None = None,
        *,
        source: str | None = None,
        target: str | None = None,
        pop_limit: int | None = DEFAULT_POP_LIMIT,
        beam: float | None = 1.0,
        max_span: int | None = None,
        text: TextProcessing = NO_PROCESSING,
        rule_sources: Sequence[RuleSource] = (),
        constraints: Sequence[Constraint] = (),
        rescorers: Sequence[Rescorer] = (),
        list_size: int = DEFAULT_LIST_SIZE,
        binarized: bool = True,
    ) -> None:
        self.features = hadamard() if features is None else hadamard(features)
        self.source = source or next(iter(grammar.interpretations))
        self.target = target or grammar.other_than(self.source)
        self.pop_limit, self.beam, self.max_span = pop_limit, beam, max_span
        self.text, self.rescorers, self.list_size = text, tuple(rescorers), list_size
        self.rule_sources, self.constraints, self.binarized = tuple(rule_sources), tuple(constraints), binarized
        self.grammar = self._searched(grammar)
        prepare_input(self.grammar, self.source)
        grammar.interpretation(self.target).algebra.require_support(self.target)
        if self.features.terms:
            prepare_output(self.grammar, self.target, self.features)

    def constrained(self, *constraints: Constraint) -> Decoder:
        """Return this decoder with further constraints. That costs nothing, so it may be done for each input."""
        result = copy.copy(self)
        result.constraints = (*self.constraints, *constraints)
        return result

    def _searched(self, grammar: Grammar) -> Grammar:
        """Return the grammar in pieces where that is faster and no feature can tell, and else in whole rules."""
        if not self.binarized or not all(feature.binarizable for _, feature in self.features.terms):
            return grammar.original
        # A tree matches a rule in few ways, however many children that has.
        return binarize(grammar) if grammar.interpretation(self.source).algebra.reads_sentences else grammar

    def prepare(self, input: Input) -> dict[str, Any]:
        """Return what the grammar should parse in each interpretation, the source first."""
        inputs = dict(input) if isinstance(input, Mapping) else {self.source: input}
        if (
            self.target in inputs
            and self.target != self.source
            and self.text != NO_PROCESSING
            and isinstance(inputs[self.target], str)
        ):
            inputs[self.target] = self.text.target_words(inputs[self.target])
        if self.source in inputs:
            inputs = {self.source: self.text.prepare(inputs.pop(self.source)), **inputs}
        return inputs

    def parse(self, input: Input) -> Forest:
        """Return the derivations of an input, before any feature is applied."""
        inputs, grammar = self.prepare(input), self.grammar
        request = Request(
            inputs.get(self.source), (), grammar, self.source, self.target, self.text, self.max_span, self.features
        )
        for constraint in self.constraints if self.source in inputs else ():
            request = constraint.constrain(request)
        if (sources := (*self.rule_sources, *request.rule_sources)) and self.source in inputs:
            inputs[self.source] = sentence = StringAutomaton.of(request.input)
            grammar = self._searched(with_rules_for(grammar, sources, sentence, self.source, self.max_span))
        forest = within_zones(joint_product(grammar, inputs, max_span=self.max_span))
        return enforce(forest, request.requirements, self.target)

    def forest(self, input: Input, context: Any = None) -> Forest:
        """Return the scored derivations of an input. `context` goes to the features' `bind`.

        The input may be a mapping from interpretations to inputs, all of which a derivation must have.
        """
        forest = self.parse(input)
        return output_product(
            forest, self.features, self.target, pop_limit=self.pop_limit, beam=self.beam, context=context
        )

    def search(
        self, forest: Forest, k: int = 1, *, unique: bool = False, mbr: bool = False, context: Any = None
    ) -> list[Derivation]:
        """Return at most `k` derivations of a forest, best first, or raise `NoDerivationError`.

        With `mbr`, best means least risky. With that or with rescorers, the outputs are distinct.
        Derivations that swap placeholders such as `%s` are passed over, if there are others among the best.
        """
        found = self._best(forest, k, unique, mbr, context)
        if all(map(keeps_order, found)):
            return found
        listed = self._best(forest, k + self.list_size, unique, mbr, context)
        return list(filter(keeps_order, listed))[:k] or found

    def _best(self, forest: Forest, k: int, unique: bool, mbr: bool, context: Any) -> list[Derivation]:
        if not forest or not (k > 1 or mbr or self.rescorers):
            return [knuth(forest)]
        if not (mbr or self.rescorers):
            return best_list(forest, k, unique=unique, on=self.target)
        listed = best_list(forest, max(k, self.list_size), unique=True, on=self.target)
        ranked = rescore(listed, self.rescorers, self.grammar.weights, on=self.target, context=context)
        return (rank_by_risk(ranked, self.target) if mbr else ranked)[:k]

    def decode(self, input: Input, context: Any = None) -> Derivation:
        """Return the best derivation, or raise `NoDerivationError`."""
        return self.search(self.forest(input, context), context=context)[0]

    def translate(
        self, input: Input, context: Any = None, *, prefix: str = "", glossary: Glossary | Entries | None = None
    ) -> Any:
        """Return the target value of the best derivation, or raise `NoDerivationError`.

        If the text steps find several sentences, each is translated alone. `prefix` and `glossary` are short for
        the constraints `Prefix` and `Glossary`.
        """
        decoder = self.constrained(
            *([Glossary.of(glossary)] if glossary else []), *([Prefix(prefix)] if prefix else [])
        )
        return self.output(decoder.passages(input, context=context)[0])

    def sentences(self, input: Input) -> list[Input]:
        """Return one prepared input for each sentence of a text. Their outputs in a row translate the whole."""
        if not all(constraint.splits for constraint in self.constraints):
            return [input]
        if isinstance(input, Mapping):
            return self.sentences(input[self.source]) if self.text.steps and set(input) == {self.source} else [input]
        return self.text.prepare_sentences(input)

    def passages(
        self, input: Input, k: int = 1, *, unique: bool = False, mbr: bool = False, context: Any = None
    ) -> list[Passage]:
        """As `search`, but for a text whose sentences are translated one by one."""
        forests = (self.forest(sentence, context) for sentence in self.sentences(input))
        return best_passages([self.search(each, k, unique=unique, mbr=mbr, context=context) for each in forests], k)

    def output(self, found: Derivation | Passage) -> Any:
        """Return the target value as the text steps finish it."""
        outputs = [self.text.finish(each.value(self.target), each) for each in Passage.of(found).derivations]
        return outputs[0] if len(outputs) == 1 else "".join(outputs)

    def links(self, found: Derivation | Passage) -> dict[str, Any]:
        """Return the `alignment` of words and, if text steps prepared the input, the `links` of ranges of characters.

        Words are those between blanks, or the model's tokens if it was given its languages.
        """
        derivations = Passage.of(found).derivations
        if not derivations[0].origin.input.sentences:
            return {"alignment": derivations[0].alignment(target=self.target)}
        output = Output.joined(self.text.output(each.value(self.target), each) for each in derivations)
        return {"alignment": output.token_alignment if self.text.languages else output.alignment, "links": output.links}

    def k_best(self, input: Input, k: int, *, unique: bool = False, context: Any = None) -> Iterator[Derivation]:
        """Yield at most `k` derivations, best first."""
        forest = self.forest(input, context)
        if forest and self.rescorers:
            return iter(self.search(forest, k, context=context))
        return k_best(forest, k, unique=unique, on=self.target)

    def decode_all(self, inputs: Iterable[Input], jobs: int | None = None) -> Iterator[Derivation | None]:
        """Yield the best derivation of each input in order, or None, using `jobs` threads or all cores."""
        require_lines("the inputs", inputs)
        return map_in_order(
            lambda input: self.search(forest)[0] if (forest := self.forest(input)) else None, inputs, jobs
        )
