"""Scenarios with sampled sources. No two values are alike, so that a wrong field shows."""

from capture_builder import ASCEND_310B, ASCEND_910B, MS, US, distinct_counts
from sample_builder import PA_LINK, PCIE_LINK, Sampled
from simulated_scenarios import job

# The first is taken before recording begins.
TIMES = [-300 * US + turn * 20 * MS + turn * turn * 7 * US for turn in range(6)]


def port_columns(evidence, *columns):
    return {f"{key}.csv:{column}": evidence for key in ("nic", "roce") for column in columns}


SAMPLES_DIFFER = {
    **port_columns("It adds the length of the sampling to the host's boot.", "Timestamp(us)"),
    **port_columns(
        "It takes nanoseconds for seconds, so any traffic gives 0.",
        "Rx Bandwidth efficiency(%)",
        "Tx Bandwidth efficiency(%)",
        "rxPacket/s",
        "txPacket/s",
    ),
    "inter_soc_transmission.csv": "It never writes this key.",
}
FAULT_RATES_DIFFER = port_columns(
    "It divides a mean or a sum of running totals by a sum of rates.",
    *(f"{way}{fault} rate(%)" for way in ("rx", "tx") for fault in ("Error", "Dropped")),
)


def add_shared_sources(sampled, turn, at):
    for unit in range(4):
        sampled.hbm(at, unit, 3_200_000 * (7 * turn + unit + 1), 960_000 * (turn + 5 * unit + 2))
        sampled.cache(at, unit, distinct_counts(turn * 40 + unit * 9, 11))
    for port in (0, 1):
        ways = [
            [n * 900, n * 5_000_000, 4000 + n * 18, 10**6 + n * 100_000, n * 3, n * 7]
            for n in (turn * 3 + port + 1, turn * 5 + port + 2)
        ]
        sampled.port("nic", at, 1000, *ways, port)
        if sampled.capture.chip is ASCEND_910B:
            sampled.port("roce", at, 200_000, *reversed(ways), port, 2)
    sampled.levels(at, turn + 1, 40 - turn)
    for unit in (3, 1):
        sampled.accelerator(at, unit, turn + unit, 9 - unit, turn * unit, 20 - turn - unit)
    for kind, engine in ((1, 0), (1, 2), (4, 1)):
        sampled.media(
            at, 0, kind, engine, turn * 900 * kind + engine, turn * (engine + 3), turn * 9
        )


def device_910b(version="1.0", cache_mode="read"):
    sampled = Sampled(version=version)
    sampled.options["llc_profiling"] = cache_mode
    for turn, at in enumerate(TIMES):
        add_shared_sources(sampled, turn, at)
        sampled.qos(at, 700 + turn, 31 * turn)
        ranges = [value * (turn + 1) + slot for slot in range(7) for value in (10, 600, 200)]
        sampled.pcie(at, [0xFFFFF, 0, 0] * 7 if turn == 1 else ranges)
        # The sender's counter starts over.
        sampled.hccs(at, 77_000_001 * (turn if turn > 2 else turn + 4), 55_000_003 * turn * turn)
        for die in (0, 1):
            sampled.die_link(at, die, distinct_counts(turn * 3 + die, 1000))
        sampled.chip_link(at, PA_LINK, 5, 100 + turn, 200 + turn)
        sampled.chip_link(at, PCIE_LINK, 2, 300 + turn, 400 + turn)
    # One option turns on both of these.
    sampled.options["l2CacheTaskProfilingEvents"] = "0xF6,0xFB,0xFC,0xBF,0x90,0x91,0x9C,0x9D"
    for task in sampled.tasks:
        sampled.capture.device.l2_cache(task, 2, task, distinct_counts(task, 3))
        sampled.translation(task, 30 + task, 700, 500 - task * 9, 170)
    return sampled


def device_310b():
    sampled = Sampled(ASCEND_310B)
    for turn, at in enumerate(TIMES):
        add_shared_sources(sampled, turn, at)
        for controller in (0, 1):
            sampled.ddr(at, controller, 1_600_000 * (turn + controller + 1), 480_000 * (turn + 3))
        sampled.ddr(at, 0, 16_000, 32_000, master=4)
    return sampled


def files(summaries, tables):
    return (
        *(f"{key}.csv" for key in summaries.split()),
        *(f"msprof.db/{table}" for table in tables.split()),
    )


SHARED = files("hbm llc_read_write nic dvpp", "HBM LLC NIC ACC_PMU SOC_BANDWIDTH_LEVEL")
ALL_910B = (*SHARED, *files("pcie hccs roce", "PCIE HCCS ROCE QOS SIO"))


def built(build, must_write, *arguments, **settings):
    return {
        "write": lambda folder: build(*arguments).write(folder),
        "must_write": must_write,
        "vendor_is_wrong": SAMPLES_DIFFER | FAULT_RATES_DIFFER,
        **settings,
    }


SAMPLED = {
    "910b": built(device_910b, (*ALL_910B, "soc_pmu.csv")),
    "910b-version-2": built(device_910b, ALL_910B, "2.0", "write"),
    "310b": built(device_310b, (*SHARED, *files("ddr", "DDR"))),
    "simulated": job(
        "--system --layers 1", (*ALL_910B, "communication.json"), 1, vendor_is_wrong=SAMPLES_DIFFER
    ),
}
