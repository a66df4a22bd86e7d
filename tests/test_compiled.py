"""Compiled code follows the source of every kernel, and leaves the rest of the process alone."""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT

HEAD = "from clusterdeck.compute.geometry.compiled import kernel\n"
CALLER = HEAD + "from clusterdeck.compute.callee import inner\n@kernel()\ndef outer():\n    return inner()\n"
PROGRAM = """
import os, numba
before = dict(os.environ), numba.config.CACHE_DIR
from clusterdeck.compute.geometry.caller import outer
print(outer(), "loaded" if outer.stats.cache_hits else "compiled")
assert before == (dict(os.environ), numba.config.CACHE_DIR)
"""


def run(install, answer, **environment):
    """Install a kernel whose callee, in another file, gives this answer, and call it in a new process."""
    package = install / "clusterdeck"
    shutil.copytree(ROOT / "compute", package / "compute", dirs_exist_ok=True)
    shutil.copy(ROOT / "__init__.py", package)
    (package / "compute/geometry/caller.py").write_text(CALLER)
    (package / "compute/callee.py").write_text(f"{HEAD}@kernel()\ndef inner():\n    return {answer}\n")
    command = [sys.executable, "-B", "-c", PROGRAM]
    return subprocess.check_output(command, cwd=install, env=os.environ | environment, text=True).strip()


@pytest.mark.parametrize("variable", ["NUMBA_CACHE_DIR", "CLUSTERDECK_HOME"])
def test_a_changed_callee_recompiles_its_caller(tmp_path, variable):
    environment = {"NUMBA_CACHE_DIR": "", variable: str(tmp_path / "kept")}
    assert [run(tmp_path, answer, **environment) for answer in (1, 2)] == ["1 compiled", "2 compiled"]
    assert len(list((tmp_path / "kept").rglob("caller*.nbi"))) == 2


def test_only_code_that_no_install_has_used_for_long_is_deleted(tmp_path):
    kept = tmp_path / "kept"
    old, other = kept / "clusterdeck-kernels/old", kept / "umap"
    for folder in (old, other):
        folder.mkdir(parents=True)
        os.utime(folder, (0, 0))
    answers = [run(tmp_path / f"install {i}", i, NUMBA_CACHE_DIR=str(kept)) for i in (1, 2, 1)]
    assert answers == ["1 compiled", "2 compiled", "1 loaded"] and other.exists() and not old.exists()


def test_without_a_folder_to_write_in_nothing_is_kept(tmp_path):
    (tmp_path / "a file").touch()
    assert run(tmp_path, 1, NUMBA_CACHE_DIR=str(tmp_path / "a file")) == "1 compiled"
    assert not list(tmp_path.rglob("*.nbi"))


def test_no_kernel_is_cached_past_the_decorator():
    files = (ROOT / "compute").rglob("*.py")
    assert [path.name for path in files if "cache=True" in path.read_text("utf-8")] == []


@pytest.mark.parametrize("own_process", [True, False])
def test_only_our_own_processes_leave_umaps_search_uncompiled(own_process):
    program = f"""
import sys, clusterdeck
from clusterdeck.compute.engine import uncompiled
clusterdeck.cluster("iris", method="column", column__name="species")
if {own_process}:
    uncompiled.leave_unused_uncompiled()
    import numba, umap
    jitted = numba.extending.is_jitted
    assert jitted(umap.layouts.rdist) and not jitted(umap.label_prop.procrustes_align)
    loop = umap.layouts.optimize_small_layout_euclidean_single_epoch_adam
    assert not jitted(loop) and len(loop.signatures) == 1 and numba.njit is numba.core.decorators.njit
    assert not jitted(sys.modules["pynndescent.distances"].euclidean) and not numba.config.DISABLE_JIT
else:
    assert not any(type(finder).__module__ == uncompiled.__name__ for finder in sys.meta_path)
"""
    subprocess.run([sys.executable, "-P", "-c", program], check=True)
