"""The commands, code and links in the docs work."""

import re
import shlex
from pathlib import Path

import pytest

from softdebias.cli.arguments import build_parser
from softdebias.vectors.writing import write_vectors
from softdebias.wordsets.loading import load_wordset
from synthetic import planted_embedding

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("[cr]*/README.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_page(page, cli, corpus, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for script in re.findall(r"benchmarks/\w+\.py", text):
        assert (ROOT / script).exists(), script

    monkeypatch.chdir(tmp_path)
    for name in ("corpus.txt", "text8"):
        Path(name).symlink_to(corpus)
    write_vectors(Path("glove.txt"), planted_embedding())
    namespace = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, namespace)
        elif language == "toml":
            Path("words.toml").write_text(block)
            assert load_wordset("words.toml").definitional
        elif language == "sh":
            for line in filter(str.strip, block.replace("\\\n", "").splitlines()):
                program, *arguments = shlex.split(line, comments=True)
                if program == "softdebias":
                    cli(*arguments)
                elif program == "torchrun":  # test_ranks.py starts real ones
                    build_parser().parse_args(arguments[arguments.index("softdebias") + 1 :])
                elif program == "make":
                    assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
