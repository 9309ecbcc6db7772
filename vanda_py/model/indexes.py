"""What a decoder derives from the rules, stored so that it starts at once: pieces, the trie and the ranking.

None of it changes a result, and whatever does not fit the model in use is derived anew.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from vanda_py.core.forest import RuleList
from vanda_py.core.grammar import Binarization, Grammar
from vanda_py.decoder import Decoder
from vanda_py.features.protocol import CompiledFeature, Hadamard
from vanda_py.grammar.binarize import pieces_of
from vanda_py.model.stored_grammar import grammar_from_data, grammar_to_data
from vanda_py.products.ranking import Ranking, Ranks
from vanda_py.products.trie import Trie, trie_of
from vanda_py.runtime.arrays import Ragged


def indexes_to_data(decoder: Decoder) -> dict[str, Any]:
    """Return the indexes that a decoder uses, complete."""
    grammar, source = decoder.grammar, decoder.source
    data: dict[str, Any] = {"source": source, "binarized": None, "trie": None, "ranking": None}
    if pieces := grammar.binarization:
        data["binarized"] = {
            "grammar": grammar_to_data(grammar, decoder.target),
            "origins": pieces.origins,
            "slots": pieces.slots,
        }
    if grammar.interpretation(source).algebra.has_string_values:
        trie = trie_of(grammar, source)
        rules, scores = trie.rule_list.rules, trie.rule_list.scores
        data["trie"] = trie._asdict() | {"rule_list": None, "rules": rules, "scores": scores}
        features = [feature for _, feature in decoder.features.terms]
        # A user's code may change after the model is saved, and the ranking holds values of its features.
        is_ours = all(type(feature).__module__.startswith("vanda_py.") for feature in features)
        if is_ours and any(isinstance(feature, CompiledFeature) and feature.guesses for feature in features):
            ranking = Ranking.of(trie.rule_list, decoder.features, grammar, decoder.target)
            if not ranking.scoring.ranks_need_input:
                ranking.rank_all(trie, grammar, source)
                data["ranking"] = {"target": decoder.target, "arrays": ranking.ranks}
    return data


def attach_indexes(data: Mapping[str, Any], grammar: Grammar, features: Hadamard) -> None:
    """Hand stored indexes to the components that would derive them from this grammar and these features."""
    if stored := data["binarized"]:
        binarization = Binarization(grammar, stored["origins"], Ragged(*stored["slots"]))
        grammar = pieces_of(grammar, grammar_from_data(stored["grammar"], binarization=binarization))
    if stored := data["trie"]:
        rule_list = RuleList(stored["rules"], stored["scores"])
        trie_of(grammar, data["source"], Trie(stored["nodes"], rule_list, stored["root_count"], stored["depth"]))
        if stored := data["ranking"]:
            Ranking.of(rule_list, features, grammar, stored["target"], Ranks(*stored["arrays"]))
