"""Text that would spoil the vectors is refused, and a trace of it gets a warning at most."""

import pytest
from gensim.test.utils import datapath

from small_text import load, shown
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.corpus.inspection import Inspection
from softdebias.corpus.sources import Sentences
from softdebias.errors import InputError
from softdebias.words.tokenizer import Tokenizer

PROSE = "The nurse said that he would be back before the end of the week.\n"
FRENCH = "Il dit qu'elle aime l'homme\n"
LANGUAGES = {
    "fr": (FRENCH, "qu'elle"),
    "it": ("La casa dell\u2019uomo", "dell\u2019uomo"),
    "de": ("Die Lehrer*innen lesen", r"Lehrer\*innen"),
    "tr": ("\u0130şçi ve KADIN okur", "\u0130şçi"),
}
SPOILING = {
    "他是一名医生而她是一名护士。": "without spaces",
    "เขาเป็นหมอและเธอเป็นพยาบาลที่โรงพยาบาล": "without spaces",
    "The/DT nurse/NN left/VBD the/DT ward/NN": "part-of-speech tags",
    '<p class="a">A film.</p>': "markup",
}
STRAY = {
    "A fine film.<br />See it &amp; weep.": "Strip it first. Example: <br />",
    "\x1b[1;32mA fine film.\x1b[0m": r"Example: \x1b[1;32m",
    r"He left.\nShe stayed.": r"with spaces first. Example: \nShe",
    "__label__good a fine film": "start with a label",
    "pos\ta fine film\nneg\ta dull one": "start with a label",
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "text").write_text(text)
        return tmp_path / "text"

    return save


@pytest.mark.parametrize("code", LANGUAGES)
def test_a_text_that_needs_a_rule_is_refused_until_one_or_none_is_named(saved, code):
    text, example = LANGUAGES[code]
    path = saved(text)
    for _ in range(2):  # the second comes from the cache
        with pytest.raises(InputError, match=f"text: .*{example}.*--language {code}.* none"):
            load(path)
    by_rule = load(path, language=code)
    as_it_is = load(path, language="none")
    assert shown(by_rule) != shown(as_it_is)
    assert by_rule.warnings == as_it_is.warnings == load(path, pretokenized=True).warnings == []


def test_sentences_are_refused_too():
    with pytest.raises(InputError, match=r"sentences: .*--language fr"):
        load_corpus(Sentences([FRENCH]), Config(min_count=1))


def test_a_text_that_a_run_started_on_keeps_its_tokens(saved):
    path = saved(FRENCH)
    accepted = load_corpus([str(path)], Config(min_count=1, holdout=0), is_accepted=True)
    assert shown(accepted) == "il dit qu'elle aime l'homme"


def test_a_rule_that_would_do_nothing_is_not_asked_for(saved):
    assert load(saved(LANGUAGES["tr"][0]), keep_case=True).warnings == []


@pytest.mark.parametrize("text", SPOILING)
def test_what_spoils_the_vectors_is_refused_unless_it_is_meant(saved, text):
    with pytest.raises(InputError, match=SPOILING[text]):
        load(saved(text))
    for options in ({"language": "none"}, {"pretokenized": True}):
        (warning,) = load(saved(text), **options).warnings
        assert SPOILING[text] in warning
    (warning,) = load(saved(f"{text}\n{PROSE * (len(text) // 7)}")).warnings
    assert SPOILING[text] in warning


@pytest.mark.parametrize("text", STRAY)
def test_stray_markup_gets_a_warning(saved, caplog, text):
    load(saved(f"{text}\n{PROSE}"))
    assert [STRAY[text] in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "O'Brien can't see C:\\temp, I'd say",
        "他 是 一名 医生 and 3 < 4 > 2",
        "D'Artagnan met d'Estrées",
        "Use LinkedIn to check_in",
        FRENCH * 10 + PROSE * 2000,
    ],
    ids=lambda text: text[:12],
)
def test_ordinary_text_passes_in_silence(saved, text):
    assert load(saved(text)).warnings == []


def test_real_news_passes_in_silence():
    assert load(datapath("lee_background.cor")).warnings == []


def test_a_french_first_chapter_does_not_count_more_than_the_rest():
    inspection = Inspection(Tokenizer())
    for text in [FRENCH] * 4 + [PROSE] * 300:
        inspection.add(text.encode() * 100)
    assert inspection.findings() == []


def test_an_english_preface_does_not_hide_the_language(saved):
    with pytest.raises(InputError, match="--language fr"):
        load(saved(PROSE * 200 + FRENCH * 4000))
