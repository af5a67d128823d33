"""Every option. Its flag, TOML key, keyword, check and help all come from its field here."""

from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

# The headings of --help, in its order.
GROUPS = COMMON, COMPARISON, WORDS, SCORES, CORPUS, SKIP_GRAM, DIRECTION, LEVER = (
    "common options",
    "comparison",
    "word lists",  # every command takes these
    "further scores",  # and every command that scores takes these
    "corpus",
    "skip-gram",
    "bias direction",
    "levers besides the penalty",  # these are off by default
)
THOROUGH: dict[str, Any] = {"conditional": True, "refit": True}  # what that preset sets
WORD_SETS = ("english-gender", "german-gender", "religion", "age")  # the first is the default
# The names that --audit takes, each with the built-in set that has its cues.
AUDIT_SETS = {"gender": "english-gender", "us-ethnicity": "us-ethnicity", "age": "age"}
HUB = "hf:"  # before a model's name on the Hugging Face Hub

Weight = Annotated[float, Meta(ge=0, le=1e12)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=1_000_000)]
Part = TypeVar("Part", bound=msgspec.Struct)


def _about(group: str, text: str, metavar: str | None = None, **traits: object) -> Meta:
    """Describe an option. `traits` set the optional fields of `config.options.Option`."""
    return Meta(extra={"group": group, "help": text, "metavar": metavar, **traits})


def _path(group: str, text: str, metavar: str = "FILE", **traits: object) -> Meta:
    return _about(group, text, metavar, is_path=True, **traits)


def _words(text: str, metavar: str | None = None, **traits: object) -> Meta:
    """Describe a word-list option. It may change in a resume, which compares the lists read."""
    return _about(WORDS, text, metavar, may_change=True, **traits)


def _task(text: str) -> Meta:
    return _about(SCORES, text, "NAME", may_change=True, needs="task")


def _sweep(group: str, text: str, metavar: str | None = None, **traits: object) -> Meta:
    return _about(group, text, metavar, only="sweep", may_change=True, **traits)


class Config(msgspec.Struct, frozen=True, kw_only=True, rename={"lambda_": "lambda"}):
    """All options of a command. Code below `experiment` gets only a `part` of them."""

    lambda_: Annotated[
        Weight,
        _about(
            COMMON,
            "train just the penalty, with this weight",
            only="train",
            default_text="the preset thorough, the strongest method",
        ),
    ] = 10.0
    lambdas: Annotated[
        tuple[Weight, ...],
        Meta(min_length=1),
        _sweep(COMMON, "penalty weights to compare; 0 is always added", "LIST"),
    ] = (0.1, 1.0, 10.0, 100.0)
    seeds: Annotated[Count, _sweep(COMMON, "seeds to run, from --seed up")] = 1
    epochs: Annotated[Count, _about(COMMON, "passes over the corpus")] = 5
    dim: Annotated[int, Meta(ge=2, le=10_000), _about(COMMON, "dimensions of a word vector")] = 100
    seed: Annotated[int, Meta(ge=0, le=2**32 - 1), _about(COMMON, "random seed")] = 0
    threads: Annotated[
        Annotated[int, Meta(ge=1, le=1024)] | None,
        _about(COMMON, "CPU threads (default: all cores)", may_change=True),
    ] = None
    device: Annotated[
        str,
        Meta(pattern=r"^(auto|cpu|cuda(:\d+)?)$"),
        _about(COMMON, "auto, cpu, cuda or cuda:N; auto takes a GPU", "NAME"),
    ] = "auto"
    preset: Annotated[
        Literal["plain", "thorough"],
        _about(
            COMMON,
            "thorough is the penalty with --conditional --refit, the best that training can do",
            default_text="thorough in train, unless you name a method",
        ),
    ] = "plain"
    init: Annotated[
        str | None, _path(COMMON, "go on from these vectors, in their dimension", "VECTORS")
    ] = None
    format: Annotated[
        Literal["word2vec", "model2vec"] | None,
        _about(COMMON, "model2vec writes a model folder", only="train", may_change=True),
    ] = None

    words: Annotated[
        str | None,
        _path(WORDS, f"a word-set file, or one of {', '.join(WORD_SETS)} (default: the first)"),
    ] = None
    neutral: Annotated[str | None, _path(WORDS, "a list of words to score, such as jobs")] = None
    neutral_column: Annotated[
        str | None, _words("its column, by name or number", "COLUMN", needs="neutral")
    ] = None
    pairs: Annotated[str | None, _path(WORDS, "a list of pairs that define the attribute")] = None
    pairs_columns: Annotated[
        str | None, _words("its columns, by name or number", "A,B", needs="pairs")
    ] = None
    header: Annotated[bool | None, _words("whether these lists start with a header")] = None
    encoding: Annotated[
        str | None, _words("of input that is not UTF-8, such as cp1252", "NAME")
    ] = None

    text_field: Annotated[
        str | None,
        _about(CORPUS, "the text's field in JSONL, CSV or Parquet", "NAME", may_change=True),
    ] = None
    class_field: Annotated[
        str | None,
        _about(CORPUS, "debias by this field, such as region", "NAME"),
    ] = None
    missing: Annotated[
        tuple[str, ...] | None,
        _about(
            CORPUS,
            "labels and classes that stand for missing data, as in NA,-1; '' keeps all",
            "LIST",
            may_change=True,  # a resume compares the classes that were read
        ),
    ] = None
    language: Annotated[
        Literal["ca", "de", "fr", "it", "tr", "none"] | None,
        _about(CORPUS, "tokenise by this language's rule; none takes the text as it is"),
    ] = None
    phrases: Annotated[
        str | None, _path(CORPUS, "a list of terms to keep as single tokens, such as C++")
    ] = None
    keep_case: Annotated[bool, _about(CORPUS, "do not lower-case the corpus")] = False
    pretokenized: Annotated[bool, _about(CORPUS, "split on spaces only, and keep the case")] = False
    min_count: Annotated[Count, _about(CORPUS, "drop words that occur less often")] = 5
    holdout: Annotated[
        float, Meta(ge=0, le=0.2), _about(CORPUS, "share of the text kept for the held-out loss")
    ] = 0.005

    window: Annotated[int, Meta(ge=1, le=100), _about(SKIP_GRAM, "context words on each side")] = 5
    negatives: Annotated[
        int, Meta(ge=1, le=100), _about(SKIP_GRAM, "negative samples per context word")
    ] = 5
    subsample: Annotated[
        Share, _about(SKIP_GRAM, "frequency above which words are thinned out; 0 keeps all")
    ] = 1e-3
    learning_rate: Annotated[
        float, Meta(gt=0, le=1e6), _about(SKIP_GRAM, "at the start; it falls linearly")
    ] = 0.025
    exchange_every: Annotated[
        int,
        Meta(ge=4096, le=10**8),
        _about(SKIP_GRAM, "under torchrun: tokens that a process reads between exchanges"),
    ] = 500_000

    warmup: Annotated[
        float, Meta(gt=0, lt=1), _about(DIRECTION, "share of training before the penalty")
    ] = 0.25
    k: Annotated[
        Count | None, _about(DIRECTION, "directions in the bias subspace (default: 1 for pairs)")
    ] = None
    after_warmup: Annotated[
        Literal["continue", "restart"], _about(DIRECTION, "go on from the warm-up, or start afresh")
    ] = "continue"
    direction: Annotated[
        Literal["tracked", "frozen"], _about(DIRECTION, "re-estimate it in training, or fix it")
    ] = "tracked"
    hold_pairs: Annotated[
        bool, _about(DIRECTION, "keep the pairs on a frozen direction, which training else evades")
    ] = True
    reference: Annotated[
        str | None, _path(DIRECTION, "start from these vectors' direction; any size", "VECTORS")
    ] = None

    conditional: Annotated[
        bool, _about(LEVER, "draw negative samples as if from passages about the same class")
    ] = False
    decorrelation: Annotated[
        Weight, _about(LEVER, "weight of the penalty on what is left of the baseline's leanings")
    ] = 0.0
    refit: Annotated[
        bool, _about(LEVER, "end with a post-hoc edit, fitted on the pairs and on any first names")
    ] = False
    blind: Annotated[
        bool, _about(LEVER, "end with the method blind, so that no word has the attribute")
    ] = False
    swap: Annotated[Share, _about(LEVER, "share of documents whose paired words swap places")] = 0.0
    swap_names: Annotated[bool, _about(LEVER, "swap first names too", needs="swap")] = False

    vary: Annotated[
        dict[str, tuple[Any, ...]],
        _sweep(COMPARISON, "also sweep a training option, as in dim=50,300", "OPTION=LIST"),
    ] = {}
    also: Annotated[
        tuple[dict[str, Any], ...],
        _sweep(COMPARISON, "add one variant, as in lambda=0,swap=0.5", "SETTINGS", repeats=True),
    ] = ()
    posthoc: Annotated[
        tuple[str, ...],
        _sweep(COMPARISON, "add post-hoc methods or chains, as in leace,inlp+hard-names", "LIST"),
    ] = ()
    # These name functions that a program hands over, so they are no flags.
    penalty: Annotated[
        str | None,
        _about(COMPARISON, "your function, in the penalty's place", only="train", is_function=True),
    ] = None
    penalties: Annotated[
        tuple[str, ...] | None,
        _sweep(COMPARISON, "your penalties by name, each trained at each lambda", is_function=True),
    ] = None
    edits: Annotated[
        tuple[str, ...] | None,
        _sweep(COMPARISON, "your post-hoc methods, by name", is_function=True),
    ] = None
    add_thorough: Annotated[
        bool, _sweep(COMPARISON, "also train the thorough preset, unless you choose the variants")
    ] = True
    plant: Annotated[
        bool, _about(COMPARISON, "score every variant on a planted bias", only="sweep")
    ] = True
    quality_budget: Annotated[
        Share, _sweep(COMPARISON, "how far quality may drop in the recommended variant")
    ] = 0.01
    pca_ks: Annotated[
        tuple[Count, ...], _sweep(COMPARISON, "numbers of components for PCA removal", "LIST")
    ] = (1,)
    task: Annotated[
        str | None, _path(SCORES, "labelled texts, to test a classifier or a search")
    ] = None
    task_kind: Annotated[
        Literal["classify", "rank"] | None,
        _about(
            SCORES, "rank tests a search", may_change=True, needs="task", default_text="classify"
        ),
    ] = None
    task_label: Annotated[str | None, _task("the field to predict, such as occupation")] = None
    task_class: Annotated[str | None, _task("the field to be fair to, such as gender")] = None
    task_text: Annotated[str | None, _task("the text's field, if that is not plain")] = None
    task_relevance: Annotated[
        str | None, _task("for rank: the field that says if a row answers its query, if not plain")
    ] = None
    task_queries: Annotated[
        str | None,
        _path(SCORES, "for rank: labels and their queries (default: the labels)", needs="task"),
    ] = None
    audit: Annotated[
        tuple[str, ...],
        _path(
            SCORES,
            f"for rank: audit by {', '.join(AUDIT_SETS)} or a file of cues; repeatable",
            "SET",
            repeats=True,
            needs="task",
        ),
    ] = ()
    benchmark: Annotated[
        tuple[str, ...],
        _path(SCORES, "your own similarity ratings or analogies; repeatable", repeats=True),
    ] = ()
    sembias: Annotated[str | None, _path(SCORES, "also score these SemBias questions")] = None

    def part(self, kind: type[Part]) -> Part:
        """Return the options that the struct `kind` has fields for."""
        return kind(**{name: getattr(self, name) for name in kind.__struct_fields__})
