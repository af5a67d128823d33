"""Putting a card beside its vectors, without overwriting what someone else wrote."""

from contextlib import suppress
from pathlib import Path

from softdebias.embedding.credit import card_of, make_room_for_a_card, record_of
from softdebias.errors import InputError
from softdebias.io.writing import exists_already, write_bytes
from softdebias.report.card import card_page
from softdebias.results import Card
from softdebias.store.json_files import read_json, write_json


def write_card(path: Path, card: Card) -> None:
    """Write the card of the vectors or the model at `path`.

    If someone has edited a card of these very vectors, that card is kept.
    """
    if card_of(path).exists() and not _is_ours(path):
        if (stored := _stored_card(path)) and stored.sha256 == card.sha256:
            return  # a resumed run, in whose card someone has written
        make_room_for_a_card(path)
    # After a stop, an old page beside a new record would look edited.
    card_of(path).unlink(missing_ok=True)
    write_json(record_of(path), card)
    write_bytes(card_of(path), card_page(card).encode())


def require_room_for_a_card(path: Path) -> None:
    """Refuse `path` if its card would overwrite a file that is not a generated card.

    The card of vectors that are not there may be replaced, unless someone has edited it.
    """
    if not _is_ours(path):
        for taken in filter(Path.exists, (card_of(path), record_of(path))):
            if taken == card_of(path) or not _stored_card(path):
                raise exists_already(taken)


def _stored_card(path: Path) -> Card | None:
    with suppress(InputError, OSError):
        return read_json(record_of(path), Card)
    return None


def _is_ours(path: Path) -> bool:
    card = _stored_card(path)
    page = card_of(path)
    return bool(card and page.is_file() and page.read_bytes() == card_page(card).encode())
