"""The options that say how a corpus is read."""

import msgspec


class CorpusOptions(msgspec.Struct, frozen=True):
    """Holds the fields of `Config` that decide a corpus's tokens. Its help explains each."""

    min_count: int
    holdout: float
    keep_case: bool
    pretokenized: bool
    encoding: str | None
    text_field: str | None
    class_field: str | None
    language: str | None
    missing: tuple[str, ...] | None
