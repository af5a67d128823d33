"""The articles of a MediaWiki XML dump, without their markup."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import ParseError

from softdebias.errors import InputError

_ARTICLES = ("0",)
# What gensim leaves: bold and italic quotes, and the lines of links to categories.
_LEFTOVERS = re.compile(r"''+|^Category:.*$|__[A-Z]+__", re.MULTILINE)


def wikipedia_text(stream: IO[bytes], source: str) -> Iterator[str]:
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki

    try:
        for _, text, _ in extract_pages(stream, filter_namespaces=_ARTICLES):
            if text and not text.lstrip().upper().startswith("#REDIRECT"):
                yield _LEFTOVERS.sub("", filter_wiki(text)) + "\n"
    except (ParseError, ValueError, AttributeError, LookupError) as error:
        problem = f"the dump is damaged or cut off ({error}). Download it again."
        raise InputError(source, problem) from None
