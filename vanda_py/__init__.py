"""Grammar-based translation from components: products of weighted tree automata, and search."""

from vanda_py import drawing
from vanda_py.algebras.strings import StringAlgebra, WideStringAlgebra
from vanda_py.algebras.trees import (
    BinarizingTreeAlgebra,
    BinarizingTreeWithAritiesAlgebra,
    TreeAlgebra,
    TreeWithAritiesAlgebra,
)
from vanda_py.core.algebra import Algebra
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.derivation import Derivation
from vanda_py.core.errors import (
    CycleError,
    FormatError,
    GrammarError,
    LimitError,
    NoDerivationError,
    VandaError,
    VandaWarning,
)
from vanda_py.core.forest import Forest
from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.interpretation import WILDCARD, Interpretation
from vanda_py.core.parallel import map_in_order
from vanda_py.core.terms import Term, Variable
from vanda_py.core.vocabulary import tokenize
from vanda_py.core.weights import weight_of
from vanda_py.decoder import Decoder
from vanda_py.features.context_lexicon import ContextLexicon
from vanda_py.features.counts import SourceWordCount, UnknownWordCount, WordCount
from vanda_py.features.ngram import NgramModel
from vanda_py.features.protocol import CompiledFeature, Feature, Hadamard, Site, hadamard
from vanda_py.formats.arpa import read_arpa
from vanda_py.formats.arpa_writer import write_arpa
from vanda_py.formats.corpus import format_links, pair_up, read_bitext, read_links, read_parallel, write_links
from vanda_py.formats.hypotheses import format_json, format_k_best
from vanda_py.formats.irtg import format_irtg, parse_irtg, read_irtg, write_irtg
from vanda_py.formats.irtg_syntax import parse_term
from vanda_py.formats.model_directory import check_destination
from vanda_py.formats.plf import parse_plf
from vanda_py.formats.rule_table import read_rule_tables
from vanda_py.formats.rule_table_writer import write_rule_table
from vanda_py.formats.text import is_irtg, read_input_lines, read_lines, read_text, write_atomically
from vanda_py.formats.weights import read_weights, write_weights
from vanda_py.model import Model, Scorer, load, load_model
from vanda_py.products.binarize import binarize
from vanda_py.products.earley import input_product
from vanda_py.products.output import output_product
from vanda_py.products.table_limit import limit_table
from vanda_py.search.counting import count_derivations
from vanda_py.search.kbest import k_best
from vanda_py.search.knuth import knuth
from vanda_py.search.mbr import minimum_risk
from vanda_py.search.rescoring import Rescorer, rescore
from vanda_py.text.processing import TextProcessing
from vanda_py.text.rare_words import RareWords
from vanda_py.text.tokenizer import Tokenizer
from vanda_py.training.align import align
from vanda_py.training.checkpoints import discard_checkpoints
from vanda_py.training.extract import extract
from vanda_py.training.kneser_ney import estimate_lm
from vanda_py.training.lexicon import train_context_lexicon
from vanda_py.training.score import Score, score
from vanda_py.training.train import Recipe, train
from vanda_py.training.tune import tune
from vanda_py.training.word_classes import cluster_words, estimate_class_lm

__all__ = [
    "WILDCARD",
    "Algebra",
    "BinarizingTreeAlgebra",
    "BinarizingTreeWithAritiesAlgebra",
    "CompiledFeature",
    "ContextLexicon",
    "CycleError",
    "Decoder",
    "Derivation",
    "Feature",
    "Forest",
    "FormatError",
    "Grammar",
    "GrammarError",
    "Hadamard",
    "Interpretation",
    "LimitError",
    "Model",
    "NgramModel",
    "NoDerivationError",
    "RareWords",
    "Recipe",
    "Rescorer",
    "Rule",
    "Score",
    "Scorer",
    "Site",
    "SourceWordCount",
    "StringAlgebra",
    "StringAutomaton",
    "Term",
    "TextProcessing",
    "Tokenizer",
    "TreeAlgebra",
    "TreeWithAritiesAlgebra",
    "UnknownWordCount",
    "VandaError",
    "VandaWarning",
    "Variable",
    "WideStringAlgebra",
    "WordCount",
    "align",
    "binarize",
    "check_destination",
    "cluster_words",
    "count_derivations",
    "discard_checkpoints",
    "drawing",
    "estimate_class_lm",
    "estimate_lm",
    "extract",
    "format_irtg",
    "format_json",
    "format_k_best",
    "format_links",
    "hadamard",
    "input_product",
    "is_irtg",
    "k_best",
    "knuth",
    "limit_table",
    "load",
    "load_model",
    "map_in_order",
    "minimum_risk",
    "output_product",
    "pair_up",
    "parse_irtg",
    "parse_plf",
    "parse_term",
    "read_arpa",
    "read_bitext",
    "read_input_lines",
    "read_irtg",
    "read_lines",
    "read_links",
    "read_parallel",
    "read_rule_tables",
    "read_text",
    "read_weights",
    "rescore",
    "score",
    "tokenize",
    "train",
    "train_context_lexicon",
    "tune",
    "weight_of",
    "write_arpa",
    "write_atomically",
    "write_irtg",
    "write_links",
    "write_rule_table",
    "write_weights",
]
