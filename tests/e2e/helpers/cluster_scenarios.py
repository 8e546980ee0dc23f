"""Exported jobs whose cluster files msprof-analyze has confirmed."""

from pathlib import Path

from helpers.digests import digest_export
from helpers.harness import Export, npuprof, writable_copy
from helpers.simulated_scenarios import simulate

RECORD_PATH = Path(__file__).with_name("cluster_record.json")
NOT_COMPARED = ["cluster_analysis.db:profilePath"]


def real(name, without="nothing"):
    def write(data, folder):
        writable_copy(data / "exports" / name, folder)
        for path in folder.rglob(without):
            path.unlink()

    return write


def simulated(formats):
    def write(_data, folder):
        simulate(folder, "--framework pt --ranks 8 --pipeline-parallel 2 --layers 1 --steps 2")
        npuprof("export", folder, "--format", formats)
        for raw in [*folder.glob("*/PROF_*"), *folder.glob("*/FRAMEWORK")]:
            raw.rename(folder.parent / f"{raw.parent.name}-{raw.name}")

    return write


SCENARIOS = {
    "train-2rank-db": real("train-2rank-db"),
    "train-2rank-text": real("train-2rank-text"),
    "train-4rank-partial": real("train-4rank-partial"),
    "train-4rank-partial-text": real("train-4rank-partial", without="analysis.db"),
    "simulated-db": simulated("db"),
    "simulated-text": simulated("csv,json"),
}


def cluster_files(job, output):
    npuprof("cluster", job, "-o", output)
    return Export(output / "cluster_analysis_output")


def digest(files):
    return digest_export(files, NOT_COMPARED)
