"""Generated framework folders, against what each framework's own analyser has confirmed."""

import json

import pytest
from helpers.changed_cells import assert_digests
from helpers.digests import raw_digest
from helpers.framework_scenarios import RECORD_PATH, SCENARIOS
from helpers.harness import export

RECORD = json.loads(RECORD_PATH.read_text())
AGAIN = "confirm it again with tools/framework_check.py --record"


@pytest.mark.parametrize("name", SCENARIOS)
def test_export_is_as_the_analyser_confirmed(name, tmp_path, out):
    scenario, record = SCENARIOS[name], RECORD[name]
    folder = scenario.write(tmp_path / "raw")
    assert raw_digest(folder) == record["raw_sha256"], f"the input has changed: {AGAIN}"
    ours = export(folder, out, *scenario.our_flags)
    digests = assert_digests(
        ours,
        record["outputs"],
        scenario.vendor_is_wrong,
        lambda: export(folder, tmp_path / "again", *scenario.our_flags),
    )
    confirmed_files = {key.split("/")[0] for key in record["outputs"]}
    assert {key.split("/")[0] for key in digests} == confirmed_files
