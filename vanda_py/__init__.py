"""Grammar-based translation from components: products of weighted tree automata, and search."""

from vanda_py import drawing, files
from vanda_py.algebras.apply_modify import ApplyModifyGraphAlgebra
from vanda_py.algebras.brackets import format_penn, parse_tree
from vanda_py.algebras.curried import CurriedTreeAlgebra
from vanda_py.algebras.feature_structure import FeatureStructure, parse_feature_structure
from vanda_py.algebras.graphs import GraphAlgebra
from vanda_py.algebras.penman_text import graph_blocks
from vanda_py.algebras.s_graph import SGraph, parse_graph
from vanda_py.algebras.sets import SetAlgebra, SubsetAlgebra, with_world
from vanda_py.algebras.strings import StringAlgebra, WideStringAlgebra
from vanda_py.algebras.tag import StringPair, TagStringAlgebra, TagTreeAlgebra
from vanda_py.algebras.trees import (
    BinarizingTreeAlgebra,
    BinarizingTreeWithAritiesAlgebra,
    TreeAlgebra,
    TreeWithAritiesAlgebra,
)
from vanda_py.algebras.tuples import Components, LcfrsAlgebra, MbotAlgebra
from vanda_py.algebras.unification import FeatureStructureAlgebra
from vanda_py.constraints.glossary import Glossary, read_glossary
from vanda_py.constraints.prefix import Prefix
from vanda_py.constraints.protocol import Constraint
from vanda_py.core.algebra import Algebra, PartialAlgebra
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.decomposition import Decomposition
from vanda_py.core.derivation import Application, Derivation
from vanda_py.core.forest import Forest
from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.interpretation import WILDCARD, Interpretation
from vanda_py.core.parts import Part
from vanda_py.core.terms import Term, Variable
from vanda_py.core.vocabulary import tokenize
from vanda_py.core.weights import weight_of
from vanda_py.corpus.confidence import Confidence
from vanda_py.corpus.memory import Origin
from vanda_py.decoder import Decoder
from vanda_py.errors import (
    CycleError,
    FormatError,
    GrammarError,
    LimitError,
    NoDerivationError,
    VandaError,
    VandaWarning,
)
from vanda_py.features.context_lexicon import ContextLexicon
from vanda_py.features.counts import SourceWordCount, UnknownWordCount, WordCount
from vanda_py.features.ngram import NgramModel
from vanda_py.features.protocol import CompiledFeature, Feature, Hadamard, Site
from vanda_py.formats.alto.corpus import Instance, format_alto_corpus, read_alto_corpus, write_alto_corpus
from vanda_py.formats.alto.irtg import parse_automaton, parse_irtg, read_automaton, read_irtg
from vanda_py.formats.alto.syntax import parse_term
from vanda_py.formats.alto.writer import format_automaton, format_irtg, write_automaton, write_irtg
from vanda_py.formats.arpa import read_arpa
from vanda_py.formats.arpa_writer import write_arpa
from vanda_py.formats.bitext import Bitext, read_bitext
from vanda_py.formats.corpus import (
    PackedLinks,
    format_links,
    read_links,
    read_parallel,
    write_links,
)
from vanda_py.formats.documents.opening import read_corpus
from vanda_py.formats.files import read_lines
from vanda_py.formats.graphs import to_dot, to_networkx
from vanda_py.formats.hypotheses import format_json, format_k_best
from vanda_py.formats.plf import parse_plf
from vanda_py.formats.sgml import Segment, parse_segment
from vanda_py.formats.tables.conversion import convert
from vanda_py.formats.tables.reader import read_rule_tables
from vanda_py.formats.tables.weights import read_weights, write_weights
from vanda_py.formats.tables.writer import write_glue, write_rule_table
from vanda_py.grammar.binarize import binarize
from vanda_py.grammar.fallback import with_fallback
from vanda_py.grammar.inspection import Inspection, inspect
from vanda_py.grammar.sources import RuleSource
from vanda_py.grammar.table_limit import limit_table
from vanda_py.model import Model, load, load_model
from vanda_py.model.corpus import align_with, corpus_lines, without_corpus
from vanda_py.model.documents import FileReport, translate_file
from vanda_py.model.sizes import part_sizes
from vanda_py.products.automata import as_automaton, hadamard
from vanda_py.products.diagnosis import Failure, explain_failure
from vanda_py.products.forest_grammar import all_derivations, forest_grammar, node_names
from vanda_py.products.input import input_product, joint_product
from vanda_py.products.output import output_product
from vanda_py.runtime.cluster import Cluster
from vanda_py.runtime.parallel import PerProcess, map_in_order
from vanda_py.search.counting import count_derivations
from vanda_py.search.expectations import expected_features
from vanda_py.search.inside_outside import InsideOutside
from vanda_py.search.kbest import k_best
from vanda_py.search.knuth import knuth
from vanda_py.search.mbr import minimum_risk
from vanda_py.search.passages import Passage
from vanda_py.search.pruning import prune, trim
from vanda_py.search.rescoring import Rescorer, Scorer, rescore
from vanda_py.search.sampling import sample
from vanda_py.text.rare_words import RareWords
from vanda_py.text.steps import Step, TextProcessing
from vanda_py.text.tokens import Sentence, Token
from vanda_py.training.align.aligner import align, align_packed
from vanda_py.training.em import Round, count_rules, em
from vanda_py.training.induction.assessment import Assessment, assess
from vanda_py.training.induction.induce import induce
from vanda_py.training.lexicon import train_context_lexicon
from vanda_py.training.ngrams.kneser_ney import estimate_arpa, estimate_lm
from vanda_py.training.ngrams.word_classes import cluster_words, estimate_class_lm
from vanda_py.training.recipe import Recipe
from vanda_py.training.rules.extract import extract
from vanda_py.training.rules.ghkm import extract_ghkm
from vanda_py.training.score import Score, score
from vanda_py.training.train import train
from vanda_py.training.tuning.tune import tune

__all__ = [
    "WILDCARD",
    "Algebra",
    "Application",
    "ApplyModifyGraphAlgebra",
    "Assessment",
    "BinarizingTreeAlgebra",
    "BinarizingTreeWithAritiesAlgebra",
    "Bitext",
    "Cluster",
    "CompiledFeature",
    "Components",
    "Confidence",
    "Constraint",
    "ContextLexicon",
    "CurriedTreeAlgebra",
    "CycleError",
    "Decoder",
    "Decomposition",
    "Derivation",
    "Failure",
    "Feature",
    "FeatureStructure",
    "FeatureStructureAlgebra",
    "FileReport",
    "Forest",
    "FormatError",
    "Glossary",
    "Grammar",
    "GrammarError",
    "GraphAlgebra",
    "Hadamard",
    "InsideOutside",
    "Inspection",
    "Instance",
    "Interpretation",
    "LcfrsAlgebra",
    "LimitError",
    "MbotAlgebra",
    "Model",
    "NgramModel",
    "NoDerivationError",
    "Origin",
    "PackedLinks",
    "Part",
    "PartialAlgebra",
    "Passage",
    "PerProcess",
    "Prefix",
    "RareWords",
    "Recipe",
    "Rescorer",
    "Round",
    "Rule",
    "RuleSource",
    "SGraph",
    "Score",
    "Scorer",
    "Segment",
    "Sentence",
    "SetAlgebra",
    "Site",
    "SourceWordCount",
    "Step",
    "StringAlgebra",
    "StringAutomaton",
    "StringPair",
    "SubsetAlgebra",
    "TagStringAlgebra",
    "TagTreeAlgebra",
    "Term",
    "TextProcessing",
    "Token",
    "TreeAlgebra",
    "TreeWithAritiesAlgebra",
    "UnknownWordCount",
    "VandaError",
    "VandaWarning",
    "Variable",
    "WideStringAlgebra",
    "WordCount",
    "align",
    "align_packed",
    "align_with",
    "all_derivations",
    "as_automaton",
    "assess",
    "binarize",
    "cluster_words",
    "convert",
    "corpus_lines",
    "count_derivations",
    "count_rules",
    "drawing",
    "em",
    "estimate_arpa",
    "estimate_class_lm",
    "estimate_lm",
    "expected_features",
    "explain_failure",
    "extract",
    "extract_ghkm",
    "files",
    "forest_grammar",
    "format_alto_corpus",
    "format_automaton",
    "format_irtg",
    "format_json",
    "format_k_best",
    "format_links",
    "format_penn",
    "graph_blocks",
    "hadamard",
    "induce",
    "input_product",
    "inspect",
    "joint_product",
    "k_best",
    "knuth",
    "limit_table",
    "load",
    "load_model",
    "map_in_order",
    "minimum_risk",
    "node_names",
    "output_product",
    "parse_automaton",
    "parse_feature_structure",
    "parse_graph",
    "parse_irtg",
    "parse_plf",
    "parse_segment",
    "parse_term",
    "parse_tree",
    "part_sizes",
    "prune",
    "read_alto_corpus",
    "read_arpa",
    "read_automaton",
    "read_bitext",
    "read_corpus",
    "read_glossary",
    "read_irtg",
    "read_lines",
    "read_links",
    "read_parallel",
    "read_rule_tables",
    "read_weights",
    "rescore",
    "sample",
    "score",
    "to_dot",
    "to_networkx",
    "tokenize",
    "train",
    "train_context_lexicon",
    "translate_file",
    "trim",
    "tune",
    "weight_of",
    "with_fallback",
    "with_world",
    "without_corpus",
    "write_alto_corpus",
    "write_arpa",
    "write_automaton",
    "write_glue",
    "write_irtg",
    "write_links",
    "write_rule_table",
    "write_weights",
]
