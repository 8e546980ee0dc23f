"""Exported databases in each layout that SQLite can give them, and with damaged pages."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from helpers.asking import ask, report
from helpers.harness import export, npuprof
from helpers.simulated_scenarios import simulate

LONG_NAME = "kernel" * 30_000
LAYOUTS = {
    "small pages": "PRAGMA page_size = 512; VACUUM",
    "large pages": "PRAGMA page_size = 65536; VACUUM",
    "scattered pages": """
        CREATE TABLE kept AS SELECT * FROM TASK; DELETE FROM TASK WHERE rowid % 3;
        INSERT INTO TASK SELECT * FROM kept WHERE rowid % 3 ORDER BY startNs % 97""",
    "no row ids": """
        CREATE TABLE new (value TEXT, id INTEGER PRIMARY KEY) WITHOUT ROWID;
        INSERT INTO new SELECT value, id FROM STRING_IDS;
        DROP TABLE STRING_IDS; ALTER TABLE new RENAME TO STRING_IDS""",
    "an added column": """
        ALTER TABLE TASK DROP COLUMN deviceId; ALTER TABLE TASK ADD COLUMN DEVICEID INTEGER""",
    "a column with a default": """
        ALTER TABLE HOST_INFO DROP COLUMN hostName;
        ALTER TABLE HOST_INFO ADD COLUMN hostName TEXT DEFAULT 'simulated-0'""",
    "far ids": """
        UPDATE TASK SET globalTaskId = -1 - globalTaskId * 1000000007;
        UPDATE COMPUTE_TASK_INFO SET globalTaskId = -1 - globalTaskId * 1000000007;
        UPDATE COMMUNICATION_TASK_INFO SET globalTaskId = -1 - globalTaskId * 1000000007;
        UPDATE TASK_PMU_INFO SET globalTaskId = -1 - globalTaskId * 1000000007""",
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("database")
    simulate(folder / "job", "--ranks 2 --layers 2")
    export(min(folder.glob("job/PROF_*")), folder / "out", "--format", "db")
    path = next(folder.glob("out/**/msprof*.db"))
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA page_size = 4096; VACUUM")
    return path


def changed(original, folder, script):
    path = shutil.copy(original, folder / "changed.db")
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def answers(path):
    return report(path) | {"path": ""}, ask("cluster", path)["ranks"][0] | {"path": ""}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_changes_no_answer(layout, original, tmp_path):
    assert answers(changed(original, tmp_path, LAYOUTS[layout])) == answers(original)


@pytest.mark.parametrize("page_bytes", [512, 4096, 65536])
def test_a_name_longer_than_a_page_is_whole(page_bytes, original, tmp_path):
    script = f"""
        UPDATE STRING_IDS SET value = '{LONG_NAME}'
        WHERE id = (SELECT name FROM COMPUTE_TASK_INFO);
        PRAGMA page_size = {page_bytes}; VACUUM"""
    query = "SELECT name FROM kernels ORDER BY length(name) DESC LIMIT 1"
    result = npuprof("sql", changed(original, tmp_path, script), query, "--format", "csv")
    assert result.stdout.split() == ["name", LONG_NAME]


def root_of_tasks(path):
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT rootpage FROM sqlite_schema WHERE name = 'TASK'"
        return database.execute(query).fetchone()[0]


def test_a_page_that_is_its_own_child_is_damage(original, tmp_path):
    data, root = bytearray(original.read_bytes()), root_of_tasks(original)
    at = (root - 1) * 4096
    assert data[at] == 5
    data[at + 8 : at + 12] = root.to_bytes(4, "big")
    (tmp_path / "loop.db").write_bytes(data)
    assert "is malformed" in npuprof("report", tmp_path / "loop.db", status=3).stderr


def test_damaged_pages_give_an_answer_or_a_message(original, tmp_path):
    dice, path, messages = random.Random(1), tmp_path / "damaged.db", []
    for _ in range(30):
        data = bytearray(original.read_bytes())
        for _ in range(8):
            page = dice.randrange(1, len(data) // 4096)
            data[page * 4096 + dice.randrange(dice.choice([16, 4096]))] = dice.randrange(256)
        path.write_bytes(data)
        result = npuprof("report", path, status=(0, 1, 3))
        assert result.returncode == 0 or str(path) in result.stderr
        messages.append(result.stderr)
    assert any("is malformed" in each for each in messages)
