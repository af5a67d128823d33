"""The commands, code and links in the docs work."""

import re
import shlex
from pathlib import Path

import pytest

from softdebias.attribute.loading import load_wordset
from softdebias.cli import main
from softdebias.cli.arguments import build_parser
from softdebias.embedding.writing import write_vectors
from synthetic import labelled_texts, planted_embedding

pytestmark = pytest.mark.usefixtures("no_views", "few_strides")

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("[cr]*/README.md"))]


def blocks_of(page):
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_links_and_named_source_files_exist():
    files = {path.as_posix() for folder in ROOT.glob("[bt]*") for path in folder.rglob("*.py")}
    links = scripts = 0
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for target in re.findall(r"\]\(([^)#]+)", text):
            assert (page.parent / target).exists(), target
            links += 1
        for script in re.findall(r"\w+/\w+\.py", text.partition("## Adding to")[0]):
            assert any(file.endswith(f"/{script}") for file in files), script
            scripts += 1
    assert min(links, scripts) > 5


@pytest.mark.parametrize("page", list(filter(blocks_of, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run(page, cli, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("corpus.txt", "text8"):
        Path(name).symlink_to(corpus)
    write_vectors(Path("glove.txt"), planted_embedding())
    rows = [("text", "occupation", "gender"), *labelled_texts()]
    Path("bios.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    Path("train.csv").symlink_to("bios.csv")
    namespace = {}
    for language, block in blocks_of(page):
        if language == "python":
            exec(block, namespace)
        elif language == "toml":
            Path("words.toml").write_text(block)
            wordset = load_wordset("words.toml", for_an_audit="definitional" not in block)
            assert wordset.definitional or wordset.cues
        elif language == "sh":
            for line in filter(str.strip, block.replace("\\\n", "").splitlines()):
                program, *arguments = shlex.split(line, comments=True)
                if program == "softdebias" and "--require" in arguments:
                    assert main(arguments) in (0, 3)  # its limits are for real vectors
                elif program == "softdebias":
                    cli(*arguments)
                elif program == "torchrun":  # test_ranks.py starts real ones
                    build_parser().parse_args(arguments[arguments.index("softdebias") + 1 :])
                elif program == "make":
                    assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
