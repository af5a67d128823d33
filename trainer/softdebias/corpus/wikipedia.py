"""The articles of a MediaWiki XML dump, without their markup."""

import re
from collections.abc import Callable, Iterator
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from softdebias.errors import InputError
from softdebias.io.reading import PART_BYTES

MAX_PAGE_BYTES = 100_000_000
_ENGLISH_NAMES = {"6": "File", "14": "Category"}  # gensim knows namespaces only in English
# What gensim leaves: bold and italic quotes, and the lines of links to categories.
_LEFTOVERS = re.compile(r"''+|^Category:.*$|__[A-Z]+__", re.MULTILINE)


def wikipedia_text(stream: IO[bytes], source: str, on_cut: Callable[[], None]) -> Iterator[str]:
    """Yield the text of each article.

    A dump may be cut off on purpose, as enwik9 is, so that calls `on_cut` and is no error.
    """
    from gensim.corpora.wikicorpus import filter_wiki

    links: dict[str, re.Pattern[str]] = {}
    try:
        for element in _parts(stream, source, on_cut):
            for name in element.iterfind("{*}namespaces/{*}namespace"):
                if (english := _ENGLISH_NAMES.get(name.get("key", ""))) not in (None, name.text):
                    links[f"[[{english}:"] = re.compile(rf"(?i)\[\[ *{re.escape(name.text or '')}:")
            text = element.findtext("{*}revision/{*}text", "")
            is_redirect = text.lstrip()[:9].upper() == "#REDIRECT"
            is_redirect |= element.find("{*}redirect") is not None
            if text and element.findtext("{*}ns") == "0" and not is_redirect:
                for link, local in links.items():
                    text = local.sub(link, text)
                yield _LEFTOVERS.sub("", filter_wiki(text)) + "\n"
    except (ParseError, ValueError, LookupError) as error:
        problem = f"the dump is damaged ({error}). Download it again."
        raise InputError(source, problem) from None


def _parts(stream: IO[bytes], source: str, on_cut: Callable[[], None]) -> Iterator[Element]:
    """Yield the site's description and then its pages. None is kept, so memory stays flat."""
    parser: Any = XMLPullParser(("start", "end"))
    root = None
    pending = 0
    while chunk := stream.read(PART_BYTES):
        parser.feed(chunk)
        if (pending := pending + len(chunk)) > MAX_PAGE_BYTES:
            problem = f"a page has over {MAX_PAGE_BYTES:,} bytes. Use a pages-articles dump."
            raise InputError(source, problem)
        for event, element in parser.read_events():
            root = element if root is None else root
            if event == "end" and element.tag.rpartition("}")[2] in ("page", "siteinfo"):
                yield element
                root.clear()
                pending = 0
    try:
        parser.close()
    except ParseError:
        on_cut()
