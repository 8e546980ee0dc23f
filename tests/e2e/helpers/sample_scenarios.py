"""Scenarios with sampled sources. No two values are alike, so that a wrong field shows."""

from helpers.capture_builder import ASCEND_310B, ASCEND_910B, MS, US, distinct_counts
from helpers.sample_builder import PA_LINK, PCIE_LINK, Sampled
from helpers.simulated_scenarios import job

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


def processors(chip=ASCEND_910B):
    sampled = Sampled(chip)
    for turn, at in enumerate(time + MS for time in TIMES):
        # One thread moves between cores, and one sleeps.
        threads = {4242: (turn * 2, 5), 4243: (turn, turn % 2 * 9), 4244: (70, 12)}
        sampled.host_threads(at, threads)
        sampled.host_memory(at, 1_000_003 + turn * (7 - turn) * 50_021)
        eth0, eth1 = (turn * 700_001, turn * turn * 9_001), (turn % 4 * 30_011, turn * 5_003)
        sampled.host_network(at, lo=(turn * 10**9, 0), eth0=eth0, eth1=eth1)
        waiting = f"0.00 % {turn * 7}.25 %" if turn != 2 else "?unavailable?"
        sampled.host_disk(at, f"{turn * 3}.50 M/s", f"{turn % 3 * 512}.00 B/s", waiting)
        sampled.system_call(at, 31 + turn, "read", 4243)
        sampled.system_call(at + MS, 900 - turn, "epoll_wait" if turn % 2 else "getpid")
        sampled.thread_call(at, 17 * turn + 3, "pthread_mutex_lock", 4244)
        sampled.thread_call(at + MS, 203, "pthread_cond_wait", 4245, resumed=True)
        sampled.thread_call(at + 2 * MS, 5, "pthread_once", 4244)
        for on_host in (False, True):
            seed = turn + 20 * on_host
            cores = [[*distinct_counts(seed + core * core * 150, 3), 5, 7] for core in range(4)]
            sampled.cpu_times(at, cores, on_host)
            sampled.system_memory(at, [*distinct_counts(seed, 1001), turn], on_host)
            for pid, name in ((9, "init"), (310, "tsdaemon")):
                pages = distinct_counts(seed + pid, 7)[:3]
                sampled.process(at, pid, name, (pid + seed, 11, 3, 5), 9000 + turn, pages, on_host)
        for core in range(4):
            function = ("memcpy+0x1c", "Graph::run(int, long)+0x8", "[unknown]")[(turn + core) % 3]
            sampled.cpu_event(at, core, "r11", 1000 + 37 * turn * (core + 1), function)
            sampled.cpu_event(at, core, "raw 0x8", 400 + turn + core, function)
        for address in range(0x100, 0x800, 0x100):
            sampled.scheduler_events(address, address * 3 + turn, 55, short=chip is ASCEND_310B)
    return sampled


def device_only():
    """The vendor's JSON summary of the host would replace that of the device."""
    sampled, more = device_910b(), processors()
    sampled.device |= more.device
    sampled.host |= {
        stem: data for stem, data in more.host.items() if "_sys_" not in stem and "-" not in stem
    }
    return sampled


def cores(chip, cube, vector):
    """`cube` and `vector` are each a group's name and its events."""
    sampled = Sampled(chip)
    sampled.capture.count(cube, vector, "sample-based")
    for turn, at in enumerate(TIMES):
        sampled.hbm(at, 0, 32 * turn, 64)  # It moves the layers after it.
        for stack in (1, 2, 3):
            sampled.hbm(at, stack, 3200, 6400)
        for core in (0, 1, 24, 25, 26) if chip is ASCEND_910B else (0, 1):
            counts = distinct_counts(turn * 31 + core * 17, 5003)
            sampled.core(
                at + core * 1_137, core, 9_000_000 + 700_001 * turn + core * 50_021, counts
            )
    return sampled


def files(summaries, tables):
    return (
        *(f"{key}.csv" for key in summaries.split()),
        *(f"msprof.db/{table}" for table in tables.split()),
    )


SHARED = files("hbm llc_read_write nic dvpp", "HBM LLC NIC ACC_PMU SOC_BANDWIDTH_LEVEL")
ALL_910B = (*SHARED, *files("pcie hccs roce", "PCIE HCCS ROCE QOS SIO"))


HOST = files(
    """host_cpu_usage host_mem_usage host_disk_usage os_runtime_statistic cpu_usage
       process_cpu_usage sys_mem process_mem ctrl_cpu_pmu_events ctrl_cpu_top_function
       ai_cpu_pmu_events ai_cpu_top_function ts_cpu_pmu_events ts_cpu_top_function""",
    "CPU_USAGE HOST_MEM_USAGE HOST_DISK_USAGE OSRT_API",
)
NETWORK = files("host_network_usage", "HOST_NETWORK_USAGE")
CORES = files(
    "ai_core_utilization ai_vector_core_utilization", "SAMPLE_PMU_TIMELINE SAMPLE_PMU_SUMMARY"
)
JSON_SUMMARIES = tuple(
    name.replace(".csv", ".json")
    for name in (*ALL_910B, *HOST, *NETWORK, "soc_pmu.csv")
    if name.endswith(".csv")
)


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
    "processors-910b": built(processors, (*HOST, *NETWORK)),
    "processors-310b": built(processors, (*HOST, *NETWORK), ASCEND_310B),
    "json-summaries": {
        "write": lambda folder: device_only().write(folder),
        "our_flags": ("--summary-format", "json"),
        "vendor_summary_flags": ("--format", "json"),
        "must_write": JSON_SUMMARIES,
        "compares_only": JSON_SUMMARIES,
        "vendor_is_wrong": {
            key.replace(".csv", ".json"): evidence
            for key, evidence in (SAMPLES_DIFFER | FAULT_RATES_DIFFER).items()
        },
    },
    "simulated-cores": job(
        "--sample-cores --sample-us 20000 --ranks 1 --layers 1 --steps 2",
        CORES,
        compares_only=(*CORES[:2], "op_summary.csv", "msprof.db"),
    ),
    "simulated": job(
        "--system --layers 1",
        (*ALL_910B, *HOST, *NETWORK, "communication.json"),
        1,
        vendor_is_wrong=SAMPLES_DIFFER,
    ),
}
