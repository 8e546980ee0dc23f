"""The wheel, installed by a user of a system with glibc 2.28.

NPUPROF_WHEEL names a wheel that scripts/package has built; one for aarch64 runs under qemu.
Without it, this machine's wheel is built.
"""

import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from helpers.harness import PROJECT, Export, binary
from helpers.needs import skip_outside_ci
from helpers.old_system import CACHE, OldSystem
from helpers.viewer import Viewer

GIVEN = os.environ.get("NPUPROF_WHEEL", "")
ARCHITECTURE = "aarch64" if GIVEN.endswith("aarch64.whl") else os.uname().machine
PYTHONS = ["3.9", "3.15"] if os.uname().machine == ARCHITECTURE else ["3.9"]
TAG = f"manylinux_2_28_{ARCHITECTURE}"


def output_of(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def wheel():
    if not (shutil.which("micromamba") and shutil.which("bwrap")):
        skip_outside_ci("needs micromamba and bubblewrap")
    return Path(GIVEN or output_of(PROJECT / "scripts/package", "wheel").strip())


@pytest.fixture(scope="module", params=PYTHONS)
def system(request, wheel, shared, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    system = OldSystem(ARCHITECTURE, request.param, home, [shared.root])
    system.install(wheel)
    facts = "import os, sys; print(os.confstr('CS_GNU_LIBC_VERSION'), os.getuid(), sys.version)"
    assert system.run(system.python, "-c", facts).startswith(f"glibc 2.28 1000 {request.param}.")
    return system


def test_it_exports_what_the_build_does(system, shared, exported):
    system.run("npuprof", "export", shared.capture("910b-qwen"), "-o", "results")
    assert Export(system.home / "results").contents() == exported("910b-qwen").contents()


IMPORT_ALL = """
import importlib, npuprof, pkgutil
for module in pkgutil.walk_packages(npuprof.__path__, "npuprof."):
    if not module.name.endswith("__main__"):
        print(importlib.import_module(module.name).__name__)
"""


def test_it_has_every_module_and_each_can_be_imported(system):
    sources = PROJECT / "python"
    files = [path for path in sources.glob("npuprof/**/*.py") if path.stem != "__main__"]
    names = {".".join(path.relative_to(sources).with_suffix("").parts) for path in files}
    printed = system.run(system.python, "-c", IMPORT_ALL, **system.with_libgcc)
    imported = {"npuprof", *printed.split()}
    assert imported == {name.removesuffix(".__init__") for name in names}


OPEN = """
import json, npuprof, sys
kernels = npuprof.open(sys.argv[1]).kernels
assert "arrow_array_stream" in repr(kernels.__arrow_c_stream__())
mapped = {line.split("/")[-1].strip() for line in open("/proc/self/maps") if "/npuprof/" in line}
print(json.dumps([kernels.column("Op Name"), sorted(mapped)]))
"""


def test_it_opens_the_kernel_table_with_one_small_library(system, shared):
    names, mapped = json.loads(system.run(system.python, "-c", OPEN, shared.capture("910b-qwen")))
    assert names == Export(shared.expected("910b-qwen")).column("op_summary", "Op Name")
    assert mapped == ["libnpuprof_arrow.so"]


def test_it_opens_an_archive(system, shared):
    capture = shared.capture("910b-matmul")
    archive = shutil.make_archive(system.home / "run", "xztar", capture.parent, capture.name)
    assert len(json.loads(system.run(system.python, "-c", OPEN, archive))[0]) == 700


def test_it_serves_the_viewer(system, shared):
    command = [*system.prefix, "npuprof", "view", shared.capture("910b-qwen"), "--no-browser"]
    name = Export(shared.expected("910b-qwen")).column("op_summary", "Op Name")[0]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            viewer = Viewer(process.stdout.readline().strip())
            response, page = viewer.request(f"/?token={viewer.token}")
            assert response.status == 200 and len(page) > 20_000
            assert viewer.outline() and name in json.dumps(viewer.find(name))
        finally:
            process.kill()


JOB = """
import ctypes, os, subprocess
ctypes.CDLL(None).mstxMarkA(b"from the job", None)
assert os.environ["LD_PRELOAD"].startswith("libutil.so.1:")
subprocess.run(["npuprof", "--version"], check=True)
"""


def test_it_records_a_job_that_has_preloads_of_its_own(system):
    command = ("npuprof", "record", "-o", "runs", "--", system.python, "-c", JOB)
    printed = system.run(*command, LD_PRELOAD="libutil.so.1", **system.with_libgcc)
    assert output_of(binary(), "--version") in printed
    marks = system.home.glob("runs/PROF_*/mindstudio_profiler_output/msprof_tx*.csv")
    assert any("from the job" in path.read_text() for path in marks)


def test_its_stand_in_exports(system, shared):
    system.run("npuprof-install-msprof", "stand_in")
    capture = shutil.copytree(shared.capture("910b-matmul"), system.home / "PROF_1")
    capture.chmod(0o755)
    msprof = "stand_in/tools/profiler/bin/msprof"
    system.run(system.python, msprof, "--export=on", f"--output={capture}")
    assert len(Export(capture / "mindstudio_profiler_output").rows("op_summary")) == 700


def test_auditwheel_gives_the_tag_to_all_that_meets_the_systems_libraries(wheel, tmp_path):
    """libexec/ has its own C library, which auditwheel would take for the system's."""
    python = CACHE / "wheel-tools/bin/python"
    assert wheel.name.endswith(f"-py3-none-{TAG}.whl")
    output_of(python, "-m", "wheel", "unpack", "-d", tmp_path, wheel)
    (unpacked,) = tmp_path.iterdir()
    shutil.rmtree(unpacked / "npuprof/libexec")
    output_of(python, "-m", "wheel", "pack", "-d", tmp_path, unpacked)
    verdict = " ".join(output_of(python, "-m", "auditwheel", "show", tmp_path / wheel.name).split())
    tag = verdict.partition("is consistent with the following platform tag: ")[2].split('"')[1]
    assert tag.startswith("manylinux_2_") and int(tag.split("_")[2]) <= 28, verdict


@pytest.mark.skipif(ARCHITECTURE != "aarch64", reason="only ARM kernels may have larger pages")
def test_it_can_be_mapped_with_pages_of_64_kib(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if archive.read(name).startswith(b"\x7fELF")]
        listing = output_of("readelf", "-Wl", *(archive.extract(name, tmp_path) for name in names))
    segments = [line.split() for line in listing.splitlines() if line.startswith("  LOAD ")]
    assert segments and all(int(segment[-1], 16) >= 0x10000 for segment in segments)


def test_its_libraries_neither_need_nor_offer_a_cpp_library(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if name.startswith("npuprof/lib/lib")]
        libraries = [archive.extract(name, tmp_path) for name in names]
    assert len(libraries) == 3
    for library in libraries:
        listing = output_of("readelf", "--wide", "--dynamic", "--dyn-syms", library)
        assert "libstdc++" not in listing and "tbb" not in listing and str(CACHE) not in listing
        defined = [line for line in listing.splitlines() if " UND " not in line]
        # The vendor's interface for the graph engine is C++, in the namespace ge.
        assert re.findall(r" (?:_Z(?!N2ge)|__cxa)\S*", "\n".join(defined)) == []
