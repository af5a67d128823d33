"""Signs that a text is not ready for training."""

import regex

_SAMPLE_BYTES = 1 << 14
_MARKUP = regex.compile(
    r"</?[a-z][a-z0-9]*(?: [^<>\n]{0,200})?/?>|&(?:[a-z]{2,6}|#\d+);"  # HTML
    r"|\]\]|\}\}"  # wiki text
    r"|\x1b\[[0-9;]*[A-Za-z]"  # a terminal's colour codes
)
# Scripts that are written without spaces, in runs longer than their words are.
_UNSEGMENTED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]{8,}|[\p{Thai}\p{Lao}\p{Khmer}]{20,}"
)
MARKUP_SHARE = 0.002
UNSEGMENTED_SHARE = 0.05


class Inspection:
    """Looks at the start of each batch of text."""

    def __init__(self) -> None:
        self._characters = self._markup = self._unsegmented = 0
        self._example = ""

    def add(self, batch: bytes) -> None:
        sample = batch[:_SAMPLE_BYTES].decode(errors="ignore")
        markup = _MARKUP.findall(sample)
        self._example = self._example or "".join(markup[:1])
        self._characters += len(sample)
        self._markup += sum(map(len, markup))
        self._unsegmented += sum(map(len, _UNSEGMENTED.findall(sample)))

    def warnings(self) -> list[str]:
        warnings = []
        if self._markup > MARKUP_SHARE * self._characters:
            example = self._example[:40].replace("\x1b", r"\x1b")
            warnings.append(
                f"The corpus has markup, such as {example}, and its parts count as words. "
                "Strip it first."
            )
        if self._unsegmented > UNSEGMENTED_SHARE * self._characters:
            warnings.append(
                "The corpus has Chinese, Japanese or Thai text without spaces, so whole phrases "
                "count as words. Segment it first, and pass --pretokenized."
            )
        return warnings
