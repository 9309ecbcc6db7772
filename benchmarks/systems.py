"""One Hiero system, laid out for each decoder so that all three search the same model."""

from __future__ import annotations

import gzip
import lzma
import math
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

import vanda_py as vp
from harness import VANDA

DATA = Path(os.environ.get("VANDA_DATA", "../shared"), "data")
SPAN = 15
_CHILD = re.compile(r"\[X,(\d)\]")
_NOT_FOR_MOSES = re.compile(r"[][|<>&%]|[^\S \t\n]")
_MARKERS = ("<s>", "</s>", "<unk>")


@dataclass(frozen=True)
class System:
    """A system as plain text in cdec's format and as a model directory, with its test set."""

    work: Path
    sources: list[str]
    references: list[str]

    @staticmethod
    def prepare(data: Path, work: Path) -> System:
        work.mkdir(parents=True, exist_ok=True)
        for name in ("grammar.scfg", "lm.arpa"):
            with (
                lzma.open(data / "reference-de-en" / f"{name}.xz") as packed,
                (work / name).open("wb") as plain,
            ):
                shutil.copyfileobj(packed, plain)
        shutil.copyfile(data / "reference-de-en" / "weights", work / "weights")
        sides = [gzip.decompress((data / "multi30k" / f"test2016.{s}.gz").read_bytes()) for s in ("de", "en")]
        return System(work.resolve(), *(side.decode().splitlines() for side in sides))._with_directory()

    @staticmethod
    def of_model(path: Path, sources: list[str], work: Path) -> System:
        """Return the part of a model that the peers can run: the rules for these sentences, and one language model."""
        system = System(work.resolve(), sources, [])
        if not (work / "weights").exists():
            model = vp.load_model(path, scorer=False)
            work.mkdir(parents=True, exist_ok=True)
            table, rules = work / "grammar.scfg", set()
            for line in sources:
                forest = vp.input_product(model.grammar, line, max_span=SPAN)
                used = forest.grammar.select(vp.InsideOutside(forest).rule_counts()[0])
                vp.write_rule_table(grammar := vp.convert(used, model.dialect, "cdec"), table)
                rules.update(vp.read_lines(table))
            table.write_text("".join(f"{rule}\n" for rule in sorted(rules)), encoding="utf-8")
            lm = model.parts_of(vp.NgramModel)[0]
            vp.write_arpa(lm, work / "lm.arpa")
            kept = {*grammar.feature_names.names, "WordPenalty", "LanguageModel", "LanguageModel_OOV"}
            vp.write_weights({name: w for name, w in grammar.weights.items() if name in kept}, work / "weights")
        return system._with_directory()

    def _with_directory(self) -> System:
        subprocess.run([VANDA, "compile", *self.text_model, "-o", self.compiled, "--force"], check=True)
        return self

    @property
    def compiled(self) -> str:
        return str(self.work / "model")

    @property
    def text_model(self) -> list[str]:
        return [
            str(self.work / "grammar.scfg"),
            f"--lm={self.work / 'lm.arpa'}",
            f"--weights={self.work / 'weights'}",
        ]


class Vanda:
    name = "vanda-py"

    def __init__(self, system: System) -> None:
        self.system, self.lines = system, system.sources

    def command(self, pop_limit: int, jobs: int = 1) -> list[object]:
        return [VANDA, "decode", self.system.compiled, "--pop-limit", pop_limit, "--jobs", jobs]

    def results(self, pop_limit: int, sources: list[str], outputs: list[str]) -> list[tuple[str, float]]:
        """The timed run prints text only, so a second run gives the scores."""
        decoder = vp.load_model(self.system.compiled, pop_limit=pop_limit).decoder()
        best = [decoder.decode(source) for source in sources]
        assert [derivation.value() for derivation in best] == outputs
        return [(output, derivation.score) for output, derivation in zip(outputs, best, strict=True)]


class Cdec:
    name = "cdec"

    def __init__(self, system: System, program: Path) -> None:
        self.system, self.program, self.lines = system, program, system.sources

    def command(self, pop_limit: int) -> list[object]:
        work = self.system.work
        return [
            *(self.program, "--quiet", "--formalism=scfg", "--add_pass_through_rules", "--k_best=1"),
            *(
                f"--grammar={work / 'grammar.scfg'}",
                f"--weights={work / 'weights'}",
                f"--scfg_max_span_limit={SPAN}",
            ),
            *("--feature_function=WordPenalty", f"--feature_function=KLanguageModel {work / 'lm.arpa'}"),
            f"--cubepruning_pop_limit={pop_limit}",
        ]

    def results(self, pop_limit: int, sources: list[str], outputs: list[str]) -> list[tuple[str, float]]:
        return [(fields[1], float(fields[-1])) for fields in (line.split(" ||| ") for line in outputs)]


class Moses2:
    """Moses2 with ProbingPT and a KenLM binary, its fastest formats.

    Pass-through rules and the unknown-word count go into its table, so that it has our model.
    """

    name = "Moses2"

    def __init__(self, system: System, program: Path, create_table: Path, build_binary: Path, table_limit: int) -> None:
        self.program, work = program, system.work / "moses"
        self.lines = list(map(_escaped, system.sources))
        self.weights = vp.read_weights(system.work / "weights")
        columns = [name for name in self.weights if name not in ("WordPenalty", "LanguageModel", "Glue")]
        if not (work / "lm.binary").exists():
            work.mkdir(exist_ok=True)
            with (work / "table").open("w", encoding="utf-8") as table:
                table.writelines(_moses_rules(system, columns))
            options = ["--scfg", "--log-prob", f"--num-scores={len(columns)}"]
            subprocess.run([create_table, *options, "--input-pt=table", "--output-dir=probing"], cwd=work, check=True)
            with (system.work / "lm.arpa").open(encoding="utf-8") as arpa:
                (work / "lm.arpa").write_text("".join(map(_escaped, arpa)), encoding="utf-8")
            subprocess.run([build_binary, "lm.arpa", "lm.binary"], cwd=work, check=True)
        (work / "glue").write_text(
            "<s> [X] ||| <s> [S] ||| 1 ||| 0-0 ||| 0\n"
            "[X][S] </s> [X] ||| [X][S] </s> [S] ||| 1 ||| 0-0 1-1 ||| 0\n"
            f"[X][S] [X][X] [X] ||| [X][S] [X][X] [S] ||| {math.e} ||| 0-0 1-1 ||| 0\n"
        )
        self.ini, factors = work / "moses.ini", "input-factor=0 output-factor=0"
        self.ini.write_text(f"""\
[input-factors]
0
[search-algorithm]
3
[mapping]
0 T 0
1 T 1
[non-terminals]
X
[max-chart-span]
{SPAN}
1000
[feature]
UnknownWordPenalty
WordPenalty
ProbingPT name=Rules num-features={len(columns)} path={work / "probing"} {factors} table-limit={table_limit}
PhraseDictionaryMemory name=Glue num-features=1 path={work / "glue"} {factors}
KENLM name=LM factor=0 path={work / "lm.binary"}
[weight]
UnknownWordPenalty0= 1
WordPenalty0= {self.weights["WordPenalty"] / math.log(10)}
Rules= {" ".join(str(self.weights[name]) for name in columns)}
Glue= {self.weights["Glue"]}
LM= {self.weights["LanguageModel"] / math.log(10)}
""")

    def command(self, pop_limit: int) -> list[object]:
        return [
            self.program,
            "-f",
            self.ini,
            "-threads",
            1,
            "-cube-pruning-pop-limit",
            pop_limit,
            "-output-hypo-score",
            "true",
        ]

    def results(self, pop_limit: int, sources: list[str], outputs: list[str]) -> list[tuple[str, float]]:
        # Moses counts the two sentence markers as words, and one more use of glue.
        surplus = self.weights["Glue"] - 2 * self.weights["WordPenalty"] / math.log(10)
        fields = (line.partition(" ") for line in outputs)
        return [(unquote(text.strip(" ")), float(score) - surplus) for score, _, text in fields]


def _escaped(text: str) -> str:
    """Percent-encode what Moses would read as a label, a factor, markup or a blank."""

    def escape(word: re.Match[str]) -> str:
        is_kept = word[0] in _MARKERS or _CHILD.fullmatch(word[0])
        return word[0] if is_kept else _NOT_FOR_MOSES.sub(lambda character: quote(character[0]), word[0])

    return re.sub(r"[^ \t\n]+", escape, text) if _NOT_FOR_MOSES.search(text) else text


def _moses_rules(system: System, columns: list[str]) -> Iterator[str]:
    known = vp.read_arpa(system.work / "lm.arpa")
    words = sorted({word for line in system.sources for word in line.split(" ") if word})
    with (system.work / "grammar.scfg").open(encoding="utf-8") as table:
        lines = [*table, *(f"[X] ||| {word} ||| {word} ||| PassThrough=1 ||| 0-0" for word in words)]
    for line in lines:
        _, source, target, features, links = (_escaped(field).split() for field in [*line.split(" |||"), "", ""][:5])
        values = {name: float(value) for name, value in (feature.split("=") for feature in features)}
        values["LanguageModel_OOV"] = sum(unquote(word) not in known and not _CHILD.match(word) for word in target)
        links += [f"{i}-{target.index(word)}" for i, word in enumerate(source) if _CHILD.match(word)]
        sides = [_CHILD.sub("[X][X]", " ".join(side)) + " [X]" for side in (source, target)]
        scores = " ".join(f"{math.exp(values.get(name, 0.0)):.8g}" for name in columns)
        yield " ||| ".join([*sides, scores, " ".join(sorted(links)), "1 1 1\n"])
