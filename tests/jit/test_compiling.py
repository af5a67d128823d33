"""The cache of machine code. Each case also runs on numba's own cache, to show that it can fail."""

import errno
import importlib
import sys

import llvmlite
import numba
import pytest
from numba.core import caching, codegen

from softdebias.jit import cache as compiling
from softdebias.jit.source_code import sources_of

SOURCES = {
    "__init__": "",
    "constants": "SCALE = 2",
    "callee": """
from softdebias.jit.cache import jit
from .constants import SCALE

@jit()
def scaled(x):
    return SCALE * x
""",
    "kernel": """
from softdebias.jit.cache import jit
from toy import callee

@jit()
def step(x):
    return callee.scaled(x) + 100
""",
    "report": "from toy import kernel",
}


class Toy:
    """A package whose kernel calls a function of another file, with a constant of a third."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name, source in SOURCES.items():
            (folder / f"{name}.py").write_text(source)

    def edit(self, name, old, new):
        path = self.folder / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))

    def forget(self):
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]

    def imported(self):
        """The kernel, as a new process finds it."""
        self.forget()
        importlib.invalidate_caches()
        return importlib.import_module("toy.report").kernel.step

    def run(self, x=1):
        step = self.imported()
        return step(x), "cached" if step.stats.cache_hits else "compiled"

    def run_on_a_full_disk(self, x=1):
        def no_room(*_):
            raise OSError(errno.ENOSPC, "No space left on device")

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(caching.IndexDataCacheFile, "_save_data", no_room)
            return self.run(x)


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python misses edits within a second
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    toy = Toy(tmp_path / "toy")
    yield toy
    toy.forget()


@pytest.fixture(params=[True, False], ids=["labelled", "control"])
def labelled(request, monkeypatch):
    if not request.param:
        monkeypatch.setattr(compiling, "_LabelledEntries", lambda files, module: files)
    return request.param


@pytest.mark.parametrize(
    "edit", [("constants", "2", "3"), ("callee", "SCALE * x", "SCALE * x + 1")], ids=lambda e: e[0]
)
def test_an_edit_of_another_file_reaches_the_kernel(toy, labelled, edit):
    assert toy.run() == (102, "compiled")
    toy.edit(*edit)
    assert toy.run() == ((103, "compiled") if labelled else (102, "cached"))
    assert toy.run() == (103 if labelled else 102, "cached")


def test_an_edit_of_a_file_that_the_kernel_does_not_import_costs_nothing(toy):
    toy.run()
    toy.edit("report", "kernel", "kernel, constants")
    assert toy.run() == (102, "cached")


def test_an_upgrade_under_a_running_process_does_not_pass_old_code_for_new(toy):
    step = toy.imported()
    toy.edit("constants", "2", "3")
    assert step(1) == 102
    assert toy.run() == (103, "compiled")


def test_a_full_disk_does_not_bring_old_code_back(toy, labelled):
    toy.run()
    toy.edit("kernel", "100", "1000")
    assert toy.run_on_a_full_disk() == (1002, "compiled")
    assert toy.run() == ((1002, "compiled") if labelled else (102, "cached"))


@pytest.mark.parametrize("changed", ["cpu", "numba", "llvmlite", "signature"])
def test_a_full_disk_does_not_bring_back_code_made_for_something_else(
    toy, labelled, monkeypatch, changed
):
    toy.run()
    for index in toy.folder.rglob("kernel.*.nbi"):
        index.unlink()  # the next entry takes the first file name again
    x = 1.5 if changed == "signature" else 1
    if changed == "cpu":
        monkeypatch.setattr(codegen.JITCPUCodegen, "magic_tuple", lambda _: ("another", "CPU"))
    elif changed != "signature":
        monkeypatch.setattr({"numba": numba, "llvmlite": llvmlite}[changed], "__version__", "99")
    toy.run_on_a_full_disk(x)
    assert toy.run(x)[1] == ("compiled" if labelled else "cached")


@pytest.mark.parametrize("suffix", ["nbc", "nbi"])
def test_a_damaged_file_is_replaced(toy, suffix):
    toy.run()
    (path,) = toy.folder.rglob(f"kernel.*.{suffix}")
    content = path.read_bytes()
    path.write_bytes(content[:300] + bytes(200) + content[500:])
    assert [toy.run(), toy.run()] == [(102, "compiled"), (102, "cached")]


def test_no_folder_is_writable(toy, monkeypatch):
    (toy.folder / "__pycache__").touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(toy.folder / "__pycache__"))
    assert [toy.run(), toy.run()] == [(102, "compiled")] * 2


def test_the_real_kernel_rests_on_its_parts_and_not_on_reports():
    modules = sources_of("softdebias.skipgram.kernel.step").keys()
    parts = ("kernel.step", "kernel.updates", "kernel.tiles", "kernel.simd", "batches")
    assert {f"softdebias.skipgram.{part}" for part in parts} <= modules
    assert not [name for name in modules if "report" in name or "config" in name]
