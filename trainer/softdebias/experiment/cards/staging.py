"""Committing vectors with their card, so that the vectors are never there without it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from softdebias.embedding.credit import card_of, record_of
from softdebias.experiment.cards.writing import require_room_for_a_card
from softdebias.io.scratch import scratch_folder
from softdebias.io.writing import exists_already


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a scratch path for vectors and their card, and move both to `path` when it succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with scratch_folder(path.parent) as scratch:
            draft = scratch / path.name
            yield draft
            if os.path.lexists(path):
                raise exists_already(path)
            if draft.is_dir():
                draft.rename(path)
            else:
                _commit_files(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _commit_files(draft: Path, path: Path) -> None:
    """Move the card first, since the same command may replace a card that has no vectors."""
    require_room_for_a_card(path)
    card_of(path).unlink(missing_ok=True)  # an old page beside a new record would look edited
    try:
        record_of(draft).replace(record_of(path))
        card_of(draft).replace(card_of(path))
        _move_to_a_new_name(draft, path)
    except BaseException:
        if not path.exists():
            card_of(path).unlink(missing_ok=True)
            record_of(path).unlink(missing_ok=True)
        raise


def _move_to_a_new_name(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)  # unlike a rename, it refuses a name that is taken
    except FileExistsError:
        raise exists_already(path) from None
    except OSError:  # some file systems have no links
        draft.rename(path)
