"""training.json: how one training went. A checkpoint carries the part that is done."""

import msgspec

from softdebias.results import Point

FORMAT_VERSION = 1


class History(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    points: list[Point] = []
    seconds: float = 0.0  # of training alone, without scoring and saving
    tokens_trained: int = 0
    basis: list[list[float]] | None = None  # the penalised directions
    failure: str | None = None

    def last(self, key: str) -> float | None:
        return next((p.values[key] for p in reversed(self.points) if key in p.values), None)
