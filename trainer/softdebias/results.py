"""Define the records that commands produce. Every table and figure is a view of one."""

from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from platform import python_version
from typing import Any, Literal

import msgspec

from softdebias.attribute.matching import Coverage
from softdebias.attribute.wordset import WordSet
from softdebias.config import THOROUGH
from softdebias.corpus.tokens import CorpusFacts
from softdebias.release import VERSION
from softdebias.variant_names import Chain, baseline_suffix, chain_name, family_name

FORMAT_VERSION = 1
RESULTS_VERSION = 2  # of results.json and study.json
BASELINE = "lambda-0"
HARD = "hard"
SOFT = "soft"
OUTSIDE = "outside"
UNTOUCHED = "untouched"  # the vectors that training started from


class Score(msgspec.Struct, frozen=True, omit_defaults=True):
    """One metric's value, with what is needed to judge it. The value is None if undefined."""

    value: float | None
    note: str | None = None  # always there when the value is undefined
    by_construction: bool = False  # the method forces this value, so it is no evidence
    shared_evidence: bool = False  # the method was given the labels that the bias was planted by
    # The value with each of 20 groups of the test's items left out, for intervals over the items.
    jackknife: tuple[float, ...] = ()
    error: float = 0.0  # the standard error over the items, for a score that has no jackknife


Scores = dict[str, Score]


def undefined(reason: str) -> Score:
    """Return a score that has no value, with `reason` as its note."""
    return Score(None, reason)


EDITED = undefined("vectors edited after training have no matching context vectors")


class Point(msgspec.Struct, frozen=True):
    """The values of a training's curves after a number of tokens."""

    tokens_seen: int
    values: dict[str, float]


class History(msgspec.Struct, kw_only=True):
    """The record of one training. A checkpoint carries the part that is done."""

    format_version: int = FORMAT_VERSION
    points: list[Point] = []
    seconds: float = 0.0  # spent on training alone, without scoring and saving
    tokens_trained: int = 0
    levers: dict[str, Any] = {}  # the state of each lever, by its name
    failure: str | None = None
    is_retried: bool = False  # a resume tries again, since it was the user's function that failed
    class_odds: list[list[float]] | None = None  # of the finished model, for `prediction_left`
    firmness: float | None = None  # the direction's reliability, before a final edit removed it
    last_step: Scores = {}  # what a final edit did to the paired and exempt words
    vectors_sha256: str | None = None


class WordScore(msgspec.Struct, frozen=True, omit_defaults=True):
    """One word's bias, and how far the word moved from the baseline."""

    # For pairs, the cosine with the direction: positive towards the first class. For more classes,
    # the length of the projection on their subspace.
    bias: float
    displacement: float | None = None
    leans: str | None = None  # the name of the nearest class


class MovedWord(msgspec.Struct, frozen=True):
    """A word that moved, with its nearest neighbours before and after."""

    word: str
    displacement: float
    neighbours_before: list[str]
    neighbours_after: list[str]


class Evaluation(msgspec.Struct, kw_only=True, omit_defaults=True):
    """The scores of one set of vectors, with details on single words."""

    scores: Scores
    words: dict[str, WordScore] = {}
    moved_most: list[MovedWord] = []
    most_damaged: list[MovedWord] = []  # paired and exempt words that lost their neighbours
    explained_variance: list[float] = []

    def value(self, key: str) -> float | None:
        """Return a score's value, or None if it is missing or undefined."""
        return self.scores[key].value if key in self.scores else None


class Variant(Evaluation, kw_only=True, rename={"lambda_": "lambda"}):
    """One way to get vectors, as scored in one seed.

    Code reads its fields, and never parses its name.
    """

    name: str
    method: str  # SOFT for trained variants, OUTSIDE for given ones, or the post-hoc methods
    seed: int
    lambda_: float | None = None
    k: int | None = None
    vectors: str | None = None  # relative to the run's folder
    tokens_trained: int | None = None
    training_seconds: float | None = None
    steps: Chain = ()  # the edits that make a post-hoc variant
    penalty: str | None = None  # the name of the user's own penalty, if one was used
    options: dict[str, float] = {}  # the levers, besides lambda, that are on
    settings: dict[str, Any] = {}  # the other options in which it differs from the run's config
    baseline: str = BASELINE  # the variant that it is judged against
    source: str | None = None  # where vectors that the run did not make came from
    is_model: bool = False  # a folder with its own tokenizer
    is_encoder: bool = False  # a program's model of whole texts
    is_untouched: bool = False  # the vectors of --init, as they came

    @staticmethod
    def of_an_edit(steps: Chain, baseline: "Variant | None" = None) -> "Variant":
        """Describe the post-hoc variant that `steps` make of `baseline`, as yet without scores."""
        method = "+".join(step.method for step in steps)
        variant = Variant(name=chain_name(steps), method=method, seed=0, steps=steps, scores={})
        if baseline:
            variant.name += baseline.suffix
            variant.seed = baseline.seed
            variant.baseline = baseline.name
            variant.settings = baseline.settings
        return variant

    @property
    def is_baseline(self) -> bool:
        """Whether other variants are judged against this one."""
        return self.name == self.baseline

    @property
    def is_trained(self) -> bool:
        """Whether the run trained it. A baseline of a sweep is trained too."""
        return self.method == SOFT

    @property
    def is_posthoc(self) -> bool:
        """Whether it is an edit of its baseline."""
        return bool(self.steps)

    @property
    def is_penalty_alone(self) -> bool:
        """Whether it was trained with the built-in penalty and no other lever."""
        return bool(self.lambda_) and not (self.penalty or self.options)

    @property
    def is_thorough(self) -> bool:
        """Whether it was trained with the preset `thorough`, at any lambda above 0."""
        return bool(self.lambda_) and not self.penalty and self.options == THOROUGH

    @property
    def family(self) -> str:
        """A label for the trainings that differ from this one in lambda alone."""
        return family_name(self.penalty, self.options, self.settings)

    @property
    def suffix(self) -> str:
        """The end of the variant's name, which it shares with its baseline."""
        return baseline_suffix(self.settings)


class AttributeNames(msgspec.Struct, frozen=True):
    """The names that readers see for the attribute (such as gender) and its classes."""

    name: str
    classes: tuple[str, ...]
    signs: dict[str, str] = {}  # what a positive score means, by the start of its key

    @staticmethod
    def of(wordset: WordSet) -> "AttributeNames":
        """Take the names, and the meaning of each signed score, from a word set."""
        first, second, *_ = classes = wordset.class_names
        signs = {"ripa": f"towards {first}", "rnd": f"towards {second}"} | {
            f"weat/{t.name}/": f"{t.x[0]} goes with {t.a[0]}, and {t.y[0]} with {t.b[0]}"
            for t in wordset.weat
        }
        return AttributeNames(wordset.attribute or "/".join(classes), classes, signs)

    @property
    def scale(self) -> str:
        """A phrase that says how to read a word's bias."""
        if len(self.classes) > 2:
            return "its length over all classes"
        return f"+ is {self.classes[0]}, - is {self.classes[1]}"


class Standing(msgspec.Struct, kw_only=True):
    """What a variant gains and costs against its baseline.

    A margin is half the width of a 95% interval over seeds and items.
    """

    bias_left: float | None = None  # the share of the baseline's planted bias that is left
    bias_left_margin: float | None = None
    gap_change: float | None = None  # the task's gap, minus that of the baseline
    gap_change_margin: float | None = None
    quality_lost: float | None = None  # undefined without a quality test
    quality_lost_margin: float | None = None
    quality_test: str | None = None  # the test with the largest clear loss, if any
    ruled_out: str | None = None  # the reason
    outcome: str = ""  # one of `standings.OUTCOMES`


class Advice(msgspec.Struct, frozen=True):
    """A command to suggest to the reader, with what it is for."""

    purpose: str
    command: str
    is_leading: bool = False  # it is shown with the verdict's sentences


Answer = Literal["better", "worse", "tied"]


class Contest(msgspec.Struct, frozen=True):
    """How the bias of a soft variant compares with that of hard debiasing."""

    soft: str
    hard: str
    difference: float  # soft less hard, in the score that decides
    margin: float | None
    answer: Answer


class Verdict(msgspec.Struct, kw_only=True):
    """The conclusion of a comparison: the ranking, the winner, and the words that explain them."""

    quality_budget: float
    deciding: list[str]  # the score that variants are ranked by, if any
    standings: dict[str, Standing]  # the least biased first
    winner: str | None = None
    tied: list[str] = []  # not clearly different from the winner in bias
    best_lambda: float | None = None  # for the penalty alone
    tied_lambdas: list[float] = []
    lambda_variants: list[str] = []  # those that the best lambda was chosen from, by rising lambda
    penalty_against_hard: Answer | None = None
    thorough_against_hard: Answer | None = None
    against_hard: dict[str, Contest] = {}  # the figures behind those, as "penalty" and "thorough"
    sentences: list[str] = []  # with the leading advice, they are the whole verdict
    advice: list[Advice] = []
    notes: list[str] = []  # for the report

    @property
    def hard(self) -> str | None:
        """The hard debiasing that the answers compare with, if there are any."""
        return next((contest.hard for contest in self.against_hard.values()), None)

    @property
    def leading_advice(self) -> list[Advice]:
        """The commands that are shown with the sentences."""
        return [step for step in self.advice if step.is_leading]

    @property
    def further_advice(self) -> list[Advice]:
        """The commands that only the report shows."""
        return [step for step in self.advice if not step.is_leading]


class EarlierStep(msgspec.Struct, frozen=True, kw_only=True):
    """A debiasing that the source of some vectors had been through, as its card recorded it."""

    debiased: list[AttributeNames]
    attribute: AttributeNames  # the word set's
    method: str
    options: dict[str, Any] | None  # as in `Card`
    source_name: str | None
    source_sha256: str | None
    lost_its_direction: bool  # only that step's source shows the direction that it removed
    before: Scores  # of the vectors that the step started from
    after: Scores = {}  # of the vectors whose card lists the step
    attribute_of: dict[str, str] = {}  # as in `Card`
    check: str | None = None


class Source(msgspec.Struct, frozen=True, omit_defaults=True):
    """Vectors or a model that a run started from or compared."""

    name: str
    sha256: str | None = None  # of the file, or of a model's weights
    location: str | None = None  # absolute, or hf:NAME; None if they were passed in memory
    terms: dict[str, Any] = {}  # the licence and credit, as its model card gives them
    licence_files: list[str] = []
    earlier: list[EarlierStep] = []  # the debiasings that its own card records


class Results(msgspec.Struct, kw_only=True):
    """The record that `train`, `sweep` and `compare` store in results.json."""

    format_version: int = RESULTS_VERSION
    command: str
    versions: dict[str, str]
    config: dict[str, Any]
    inputs: list[str]  # the corpus as it was named
    corpus: CorpusFacts | None  # none for `compare`
    classes: int  # how many the attribute has: 2 for pairs
    attribute: AttributeNames
    folder: str = "."  # as it was named, for the commands that views suggest
    coverage: dict[str, Coverage]
    verdict: Verdict | None = None  # none where nothing is compared
    variants: list[Variant] = []
    # Baselines of other seeds, each scored against the baseline of the seed before it.
    noise_floor: list[Variant] = []
    warnings: list[str] = []
    sources: list[Source] = []  # the vectors of --init, or all that were compared
    started_by: str | None = None  # the release that began the run, if another one finished it
    wordset: WordSet | None = None  # for `compare`, whose folder keeps it nowhere else

    def source_named(self, name: str) -> Source:
        """Return the source that a variant or --init names."""
        return next(one for one in self.sources if one.name == name)

    def own_edits_in(self, variant: Variant) -> tuple[str, ...]:
        """Return the names of the user's own functions among the variant's steps."""
        own = self.config.get("edits", ())
        return tuple(step.method for step in variant.steps if step.method in own)

    @property
    def release(self) -> str:
        """The release that scored the variants."""
        return self.versions["softdebias"]

    @property
    def class_field(self) -> str | None:
        """The field of the corpus's records that training conditioned on, if any."""
        return self.config.get("class_field")

    @property
    def is_about_the_field_alone(self) -> bool:
        """Whether the run has a class field and no training acted on the word set's attribute."""
        return bool(self.class_field) and not any(
            variant.lambda_ or variant.options.keys() - {"conditional"} for variant in self.variants
        )


class Requirement(msgspec.Struct, frozen=True):
    """A condition that the user set on a score, and whether the score met it."""

    text: str
    score: Score
    met: bool


class Assessment(msgspec.Struct, kw_only=True):
    """The record that `evaluate` reports."""

    format_version: int = FORMAT_VERSION
    versions: dict[str, str]
    source: str
    baseline_source: str | None
    vocabulary_size: int
    classes: int
    attribute: AttributeNames
    coverage: dict[str, Coverage]
    vectors: Evaluation
    baseline: Evaluation | None
    warnings: list[str]
    requirements: list[Requirement] = []


class CorpusSummary(msgspec.Struct, frozen=True):
    """The names, size and hash by which a card identifies a corpus."""

    names: list[str]
    tokens: int
    sha256: str  # of the tokens


class Card(msgspec.Struct, kw_only=True):
    """The record that comes with written vectors: how they were made, and how they score.

    It names files without their folders, and quotes no text.
    """

    format_version: int = FORMAT_VERSION
    versions: dict[str, str]
    name: str
    weights: str  # the file that `sha256` is of
    sha256: str
    vocabulary_size: int
    dim: int
    is_model: bool
    attribute: AttributeNames  # the word set's
    method: str
    command: str  # the command that made the vectors
    source: Source | None
    corpus: CorpusSummary | None
    task: str | None  # what the task tests, in words
    before_name: str | None
    before: Scores
    after: Scores
    limits: list[str]
    check: str | None  # a shell command that checks the scores again
    about_the_check: str | None = None  # what it was tested against, or why there is none
    library: str = "model2vec"  # the one that loads a model
    debiased: list[AttributeNames] | None = None  # by this step; None stands for `attribute`
    attribute_of: dict[str, str] = {}  # what each bias score measures, by its key
    options: dict[str, Any] | None = None  # those with which `evaluate` gives the scores
    earlier: list[EarlierStep] = []
    warnings: list[str] = []


class Leaning(msgspec.Struct, frozen=True):
    """How far one word leans to a class in one set of vectors, with its neighbours there."""

    bias: float  # `bias` and `leans` mean what they do in `WordScore`
    leans: str | None
    rank: int | None  # from 1, among all words that lean to that class
    neighbours: list[str]


class InspectedWord(msgspec.Struct, frozen=True):
    """One word that `inspect` looked up, in the vectors and in their baseline."""

    word: str  # as the vectors spell it
    exempt: bool
    vectors: Leaning
    baseline: Leaning | None


class Inspection(msgspec.Struct, kw_only=True):
    """The record that `inspect` reports."""

    format_version: int = FORMAT_VERSION
    source: str
    vocabulary_size: int
    attribute: AttributeNames
    words: list[InspectedWord]
    missing: dict[str, list[str]]  # words not in the vocabulary, each with suggestions
    seems_debiased: bool
    warnings: list[str]


class Removal(msgspec.Struct):
    """The scores after removing principal component k, or the first k components."""

    k: int
    scores: Scores


class StudiedEmbedding(msgspec.Struct, kw_only=True):
    """One embedding of a study, scored with principal components of its word pairs removed."""

    name: str
    source: str
    sha256: str  # of the unit vectors
    vocabulary_size: int
    dim: int
    coverage: dict[str, Coverage]
    explained_variance: list[float]
    cumulative: list[Removal]  # components 1 to k, from k = 0
    single: list[Removal]  # component k alone

    def explained_share(self, kind: str, k: int) -> float:
        """Return the variance share of components 1 to k if "cumulative", or else of k alone."""
        return sum(self.explained_variance[0 if kind == "cumulative" else k - 1 : k])


class Study(msgspec.Struct, kw_only=True):
    """The record that `analyze` reports."""

    format_version: int = RESULTS_VERSION
    versions: dict[str, str]
    config: dict[str, Any]
    attribute: AttributeNames
    embeddings: list[StudiedEmbedding]
    warnings: list[str]


def versions() -> dict[str, str]:
    """Return the versions of Python, softdebias and the main libraries that are installed."""
    found = {"python": python_version(), "softdebias": VERSION}
    for package in ("torch", "numpy", "numba", "scipy", "scikit-learn", "gensim"):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def to_json(record: object) -> bytes:
    """Encode a record as indented JSON that ends with a newline."""
    return msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n"
