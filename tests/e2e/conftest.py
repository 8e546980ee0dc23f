import os
from functools import cache
from pathlib import Path

import pytest

pytest.register_assert_rewrite("helpers")


class SharedData:
    """The real captures and exports under NPUPROF_TEST_DATA."""

    def __init__(self, root):
        self.root = root

    def capture(self, name):
        return next((self.root / "captures" / name).rglob("PROF_*"))

    def expected(self, name):
        return self.root / "captures" / name / "expected"


@pytest.fixture(scope="session")
def shared():
    from helpers.needs import skip_outside_ci

    root = os.environ.get("NPUPROF_TEST_DATA")
    if root and (Path(root) / "captures").is_dir():
        return SharedData(Path(root).resolve())
    reason = "needs the real captures: set NPUPROF_TEST_DATA to the folder that holds captures/"
    return skip_outside_ci(reason)


@pytest.fixture(scope="session")
def exported(shared, tmp_path_factory):
    """Gives the export of a real capture by name. Tests only read it."""
    from helpers.harness import export

    return cache(lambda name: export(shared.capture(name), tmp_path_factory.mktemp(name)))


@pytest.fixture
def capture(tmp_path):
    """A small generated capture that the test may change."""
    from helpers.scenarios import CAPTURE_NAME, mixed_kernels

    return mixed_kernels().write(tmp_path / "in" / CAPTURE_NAME)


@pytest.fixture(scope="session")
def long_capture(tmp_path_factory):
    """Enough kernels for every writer to work in several chunks. Tests only read it."""
    from helpers.scenarios import CAPTURE_NAME, counting

    builder = counting()
    for number in range(9000):
        builder.kernel(f"kernel_{number}", op_type=f"Op{number % 7}", stream=number % 3)
    return builder.write(tmp_path_factory.mktemp("long") / CAPTURE_NAME, slice_bytes=300_000)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(tmp_path):
    """Writes and exports a `Sampled`. `edit` may change its folder in between."""
    from helpers.harness import export
    from helpers.scenarios import CAPTURE_NAME

    count = iter(range(100))

    def run_one(sampled, *flags, edit=None, status=0, slice_bytes=None):
        folder = tmp_path / str(next(count))
        capture = sampled.write(folder / CAPTURE_NAME, slice_bytes)
        if edit:
            edit(capture)
        return export(capture, folder / "out", *flags, status=status)

    return run_one
