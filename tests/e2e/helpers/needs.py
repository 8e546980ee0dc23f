"""What a test needs of the machine. A user's may lack it, but that of CI must not."""

import os

import pytest


def skip_outside_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def python_with_data_frames():
    return os.environ.get("NPUPROF_FRAMES_PYTHON") or skip_outside_ci(
        "needs NPUPROF_FRAMES_PYTHON: a Python with pyarrow, pandas, polars and duckdb"
    )
