"""The derivable output that is closest to a wanted one, and the rules that would close the gap.

Edit distance is one more product: with an automaton that accepts the wanted words for nothing, and other words at a
price. Any word at any place would take minutes, so it offers the words of good outputs, at their own places.
"""

from __future__ import annotations

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

import vanda_py as vp
from vanda_cli.studio.messages import Json
from vanda_cli.studio.trial import Trial

_EDIT = -1e4  # The score of one edit. The model's own scores only break ties.
_OUTPUTS, _LONGEST_OMISSION = 20, 2
_POP_LIMIT, _NEGLIGIBLE = 20, 1e-12

Words = Sequence[str]


def _blocks(output: Words, wanted: Words) -> list[tuple[range, range]]:
    """Pair up stretches of two strings, those that are equal and those between them."""
    opcodes = SequenceMatcher(None, output, wanted, autojunk=False).get_opcodes()
    return [(range(*opcode[1:3]), range(*opcode[3:])) for opcode in opcodes]


def _places(output: Words, wanted: Words) -> list[int]:
    """Return the position among the wanted words at which each word of an output stands."""
    blocks = _blocks(output, wanted)
    return [theirs.start + step * len(theirs) // len(own) for own, theirs in blocks for step in range(len(own))]


def _edit_automaton(wanted: Words, outputs: Sequence[Words]) -> vp.StringAutomaton:
    """Return an automaton that scores strings by their edits from the wanted words. It accepts the first output."""
    steps = {(place, word, place + 1): 0 for place, word in enumerate(wanted)}
    for output in outputs:
        for word, place in zip(output, _places(output, wanted), strict=True):
            steps.setdefault((place, word, place), 1)
            steps.setdefault((place, word, min(place + 1, len(wanted))), 1)
    # An automaton has no empty arcs, so leaving words out is part of the arc that follows.
    earliest = [max(0, place - _LONGEST_OMISSION) for place in range(len(wanted) + 1)]
    for before, place in pairwise([0, *_places(outputs[0], wanted)]):
        earliest[place] = min(earliest[place], before)
    edits: dict[tuple[int, str, int], int] = {}
    for (place, word, stop), own in steps.items():
        for start in range(earliest[place], place + 1):
            count = own + place - start
            edits[start, word, stop] = min(count, edits.get((start, word, stop), count))
    arcs = [(start, word, count * _EDIT, stop) for (start, word, stop), count in edits.items()]
    return vp.StringAutomaton.from_arcs(arcs, {end: (len(wanted) - end) * _EDIT for end in range(len(wanted) + 1)})


def closest(trial: Trial, wanted: Words) -> vp.Derivation:
    """Return the best derivation of the output with the fewest edits. The sentence must have a derivation."""
    target = trial.decoder.target
    outputs = [vp.tokenize(each.value(target)) for each in vp.k_best(trial.scored, _OUTPUTS, unique=True, on=target)]
    near = vp.input_product(trial.parsed, _edit_automaton(wanted, outputs), target)
    # Scaled so, one more edit makes a derivation negligible, and the language model chooses among the rest.
    fewest = vp.prune(near, _NEGLIGIBLE, scale=-100 / _EDIT)
    return trial.best_like(vp.knuth(trial.score(fewest, _POP_LIMIT)))


def parting(output: Words, wanted: Words) -> list[Json]:
    """Return the two strings stretch by stretch."""
    return [
        {"output": " ".join(output[i] for i in own), "wanted": " ".join(wanted[i] for i in theirs)}
        for own, theirs in _blocks(output, wanted)
    ]


def _replacements(output: Words, wanted: Words) -> list[list[str]]:
    """Share out the wanted words among those of the output. A further word goes with the one before it."""
    shares: list[list[str]] = [[] for _ in output]
    for own, theirs in _blocks(output, wanted):
        for step, place in enumerate(theirs):
            shares[max(0, min(own.start + step, own.stop - 1))].append(wanted[place])
    return shares


def missing_rules(derivation: vp.Derivation, target: str, wanted: Words) -> list[Json]:
    """Return the rules of a derivation, changed so that it would write the wanted words."""
    output = vp.tokenize(derivation.value(target))
    if not output:
        return []
    changes: dict[int, dict[int, list[str]]] = {}
    for word, share, (node, place) in zip(
        output, _replacements(output, wanted), derivation.word_origins(target), strict=True
    ):
        if share != [word]:
            changes.setdefault(node, {})[place] = share
    steps = [step for step in vp.drawing.panels(derivation, target).steps if step.node in changes]
    return [_rewritten(step, changes[step.node])._asdict() for step in steps]


def _rewritten(step: vp.drawing.Step, changes: dict[int, list[str]]) -> vp.drawing.Step:
    pieces: list[vp.drawing.Piece] = []
    for place, own in enumerate(piece for piece in step.images[-1] if piece.kind != "mark"):
        for text in changes.get(place, [own.text]):
            pieces += [vp.drawing.Piece(" ", "mark"), own._replace(text=text)]
    return step._replace(images=[*step.images[:-1], pieces[1:]])
