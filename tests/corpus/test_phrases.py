"""Listed terms stay single tokens, wherever the text is cut into batches."""

from hypothesis import given
from hypothesis import strategies as st

from softdebias.corpus.phrases import Pretokenizer
from softdebias.words.tokenizer import Tokenizer

TOKENIZER = Tokenizer(phrases=("Software Engineer", "software engineer in test", "C++", ".NET"))


def test_by_hand():
    text = "A software  engineer, in C++ or .NET; a Software Engineer in test;"
    text += " software, engineer abc++"
    assert " ".join(TOKENIZER(text)) == (
        "a software_engineer in c++ or .net a software_engineer_in_test software engineer abc"
    )


@given(st.randoms(use_true_random=True))
def test_batches_do_not_part_a_phrase(random):
    words = random.choices(
        ["software engineer", "in", "test", "c++", "x", "\n"], [99] * 5 + [1], k=900
    )
    text, joiner = " ".join(words) + "\n", Pretokenizer(TOKENIZER.split_lines)
    size = random.randrange(1, 999)
    joined = b"".join(joiner(text[at : at + size].encode()) for at in range(0, len(text), size))
    assert list(map(str.split, joined.decode().split("\n"))) == list(
        map(TOKENIZER, text.split("\n"))
    )
