"""Measures glossaries and typed prefixes. All times are CPU time.

    constraints.py glossary MODEL SOURCES REFERENCES
    constraints.py typing MODEL SOURCES REFERENCES
    constraints.py train-thot FOLDER SOURCES TARGETS
    constraints.py typing-thot FOLDER SOURCES REFERENCES

The last two need a Python with sil-machine and sil-thot, and nothing of ours.
"""

from __future__ import annotations

import argparse
import gzip
import json
import lzma
import re
import shutil
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from queue import PriorityQueue
from time import process_time
from typing import Any

Figures = dict[str, Any]
Suggest = Callable[[str, str], int]
"""For the typed text and the rest of the reference, how many characters of that rest the system predicts."""

CHUNK = r"[^ \t]+"
OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}
TERMS = 200
LEARNED_PAIRS = 100


def read_lines(path: str) -> list[str]:
    with OPENERS.get(Path(path).suffix, open)(path, "rt", encoding="utf-8", newline="\n") as file:
        return [line.rstrip("\n") for line in file]


def milliseconds(seconds: list[float]) -> Figures:
    ordered = sorted(seconds)
    figures = {"median": statistics.median(ordered), "mean": statistics.mean(ordered)}
    figures |= {"95%": ordered[len(ordered) * 95 // 100], "most": ordered[-1]}
    return {name: round(1000 * value, 2) for name, value in figures.items()}


def simulate(pairs: Iterable[tuple[str, str]], begin: Callable[[str], Suggest]) -> Figures:
    """A translator accepts the suggestion as far as it is right, which is one stroke, and types the next character."""
    characters = typed = accepted = 0
    seconds = []
    for source, reference in pairs:
        done, started = 0, process_time()
        suggest = begin(source)
        while done < len(reference):
            right = suggest(reference[:done], reference[done:])
            seconds.append(process_time() - started)
            accepted += right > 0
            typed += done + right < len(reference)
            done, started = done + right + 1, process_time()
        characters += len(reference)
    return {
        "characters": characters,
        "completions": len(seconds),
        "% of characters not typed": round(100 - 100 * typed / characters, 1),
        "% of keystrokes saved": round(100 - 100 * (typed + accepted) / characters, 1),
        "ms": milliseconds(seconds),
        "seconds in all": round(sum(seconds), 2),
    }


def shared_length(first: str, second: str) -> int:
    return next(
        (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


def typing(path: str, pairs: list[tuple[str, str]]) -> Figures:
    import vanda_py as vp

    decoder = vp.load_model(path).decoder()
    decoder.translate(pairs[0][0], prefix="x y")  # Loads the kernels.

    def begin(source: str) -> Suggest:
        def suggest(typed: str, rest: str) -> int:
            output = decoder.translate(source, prefix=typed)
            assert output.startswith(typed), (source, typed, output)
            return shared_length(output[len(typed) :], rest)

        return suggest

    return simulate(pairs, begin)


def long_words(line: str) -> list[str]:
    """Return the words of five letters or more that stand between blanks or marks, without access keys."""
    return re.findall(r"""(?<![^ '"(])[^\W\d_]{5,}(?=[.,:?!'")]*(?: |$))""", re.sub("~|(?<![^ ])_", "", line))


def draw_terms(pairs: list[tuple[str, str]], links: Iterable[Sequence[tuple[int, int]]]) -> dict[str, str]:
    """Pick the commonest words that are always linked to the same word of the reference, and to no other."""
    occurrences, linked = Counter[str](), Counter[tuple[str, str]]()
    for (source, reference), own in zip(pairs, links, strict=True):
        occurrences.update(re.findall(r"[^\W_]+", re.sub("[_~]", "", source.lower())))
        for i, j in own:
            words, forms = long_words(re.findall(CHUNK, source)[i]), long_words(re.findall(CHUNK, reference)[j])
            if words and forms and sum(i == here or j == there for here, there in own) == 1:
                linked[words[0].lower(), forms[0]] += 1
    return dict([pair for pair, count in linked.most_common() if count == occurrences[pair[0]]][:TERMS])


def glossary(path: str, pairs: list[tuple[str, str]]) -> Figures:
    import vanda_py as vp

    sources, references = map(list, zip(*pairs, strict=True))
    terms = draw_terms(pairs, vp.align_with(vp.load_model(path), sources, references))
    models = {"without": vp.load_model(path), "with": vp.load_model(path).with_parts(vp.Glossary(terms))}
    decoders = {name: model.decoder() for name, model in models.items()}
    outputs: dict[str, list[str]] = {name: [] for name in models}
    seconds = dict.fromkeys(models, 0.0)
    for decoder in decoders.values():
        decoder.translate(next(iter(terms)))
    for number, source in enumerate(sources):
        for name in sorted(decoders, reverse=number % 2 == 1):
            started = process_time()
            outputs[name].append(decoders[name].translate(source))
            seconds[name] += process_time() - started

    words = map(long_words, sources)
    wanted = [
        (number, terms[word.lower()]) for number, row in enumerate(words) for word in row if word.lower() in terms
    ]
    figures: Figures = {"terms": len(terms), "occurrences": len(wanted), "lines with one": len(dict(wanted))}
    for name, lines in outputs.items():
        plain = [re.sub("[_~]", "", line).casefold() for line in lines]
        figures[name] = {
            "obeyed": sum(form.casefold() in plain[number] for number, form in wanted),
            "BLEU": round(vp.score(lines, references, metrics=["bleu"])[0].score, 2),
            "ms a line": round(1000 * seconds[name] / len(lines), 2),
        }
    return figures


def thot_settings() -> dict[str, Any]:
    from machine.tokenization import LatinWordTokenizer

    tokenizers = {"source_tokenizer": LatinWordTokenizer(), "target_tokenizer": LatinWordTokenizer()}
    return tokenizers | {"lowercase_source": True, "lowercase_target": True}


def train_thot(folder: str, pairs: list[tuple[str, str]]) -> Figures:
    """Train with the configuration that sil-machine gives a new model."""
    from machine.corpora import DictionaryTextCorpus, MemoryText, TextRow
    from machine.translation import UnigramTruecaser
    from machine.translation.thot import ThotSmtModelTrainer

    package = find_spec("machine")
    assert package and package.origin
    shutil.copytree(Path(package.origin).parent / "jobs/thot/thot-new-model", folder)
    rows = ([TextRow("text", number, [line]) for number, line in enumerate(side)] for side in zip(*pairs, strict=True))
    source, target = (DictionaryTextCorpus(MemoryText("text", own)) for own in rows)
    started, settings = process_time(), thot_settings()
    with ThotSmtModelTrainer("hmm", source.align_rows(target), Path(folder, "smt.cfg"), **settings) as trainer:
        trainer.train()
        trainer.save()
    truecaser = UnigramTruecaser()
    for _, line in pairs:
        truecaser.train_segment(list(settings["target_tokenizer"].tokenize(line)))
    truecaser.save(Path(folder, "case.txt"))
    return {"seconds": round(process_time() - started)}


def typing_thot(folder: str, pairs: list[tuple[str, str]]) -> Figures:
    """Thot suggests tokens, so it is given their spacing and their capitals for nothing."""
    from machine.translation import (
        InteractiveTranslatorFactory,
        UnigramTruecaser,
        error_correction_word_graph_processor,
    )
    from machine.translation.thot import ThotSmtModel

    # sil-machine 1.9 waits for ever on a full queue when a word graph is large, so the queue loses its bound.
    error_correction_word_graph_processor.PriorityQueue = lambda *_, **__: PriorityQueue()
    settings = thot_settings()
    model = ThotSmtModel(
        "hmm", Path(folder, "smt.cfg"), truecaser=UnigramTruecaser(Path(folder, "case.txt")), **settings
    )
    factory = InteractiveTranslatorFactory(model, settings["target_tokenizer"])

    def begin(source: str) -> Suggest:
        translator = factory.create(source)

        def suggest(typed: str, rest: str) -> int:
            translator.set_prefix(typed)
            best = next(translator.get_current_results(), None)
            output = "".join(best.target_tokens if best else ()).lower()
            done, wanted = ("".join(each.lower().split()) for each in (typed, rest))
            places = [place for place, each in enumerate(rest) if not each.isspace()]
            # Now and then Thot puts the typed text after some words of its own.
            right = shared_length(output[max(0, output.find(done)) + len(done) :], wanted)
            return places[right] if right < len(places) else len(rest)

        return suggest

    figures, seconds = simulate(pairs, begin), []
    for pair in pairs[:LEARNED_PAIRS]:
        started = process_time()
        model.train_segment(*pair)
        seconds.append(process_time() - started)
    return figures | {"ms to learn a pair": milliseconds(seconds)}


def main() -> None:
    tasks = {"glossary": glossary, "typing": typing, "train-thot": train_thot, "typing-thot": typing_thot}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=tasks)
    for name in ("model", "sources", "targets"):
        parser.add_argument(name)
    parser.add_argument("--lines", type=int, help="Use only so many lines, spread evenly.")
    arguments = parser.parse_args()
    pairs = list(zip(read_lines(arguments.sources), read_lines(arguments.targets), strict=True))
    pairs = pairs[:: max(1, len(pairs) // (arguments.lines or len(pairs)))][: arguments.lines]
    print(json.dumps(tasks[arguments.task](arguments.model, pairs), indent=2))


if __name__ == "__main__":
    main()
