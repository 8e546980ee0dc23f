"""Sampled sources, against values worked out here, and with odd or damaged input."""

import random
import re

import pytest
from helpers import sample_scenarios
from helpers.capture_builder import ASCEND_310B, MS, US, WALL_START_NS
from helpers.harness import export, npuprof, read_json
from helpers.keys import checks
from helpers.perfetto_reader import Trace
from helpers.sample_builder import MIB, PA_LINK, PCIE_LINK, Sampled
from helpers.sample_harness import ALL_FORMATS, STEP, cells, counters
from helpers.scenarios import EVENTS

PIPES = ("PipeUtilization", EVENTS["PipeUtilization"])


def everything():
    sampled = sample_scenarios.device_910b()
    for other in (
        sample_scenarios.device_310b(),
        sample_scenarios.processors(),
        sample_scenarios.cores(sampled.capture.chip, PIPES, PIPES),
    ):
        sampled.device = other.device | sampled.device
        sampled.host |= other.host
    sampled.capture.count(PIPES, PIPES, "sample-based")
    return sampled


def assert_finite(ours):
    ours.assert_well_formed()
    for name, data in ours.contents().items():
        if name.endswith((".csv", ".json")):
            assert not re.search(rb"(?i)\b(nan|inf|infinity)\b", data), name
    for (table,) in ours.query("SELECT name FROM sqlite_master WHERE type = 'table'"):
        for row in ours.query(f"SELECT * FROM {table}"):
            assert None not in row, table  # SQLite reads NaN as NULL.
            assert all(abs(value) < 1e300 for value in row if isinstance(value, float)), table


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@checks("hbm llc_read_write qos")
def test_memory_traffic(run, version):
    sampled = Sampled(version=version)
    for turn in (1, 2, 3):
        sampled.hbm(turn * STEP, 0, 96 * MIB, 48 * MIB)
        sampled.hbm(turn * STEP, 5, 192 * MIB, 0)
        sampled.cache(turn * STEP, 1, (1000, 536, 10, 20, 70, 30, 30, 15))
        sampled.qos(turn * STEP, 5000 * turn, 7)
    ours = run(sampled)
    # 96 MiB in 32 ms are 3,000 a second. The first sample has no interval, and counts as 0.
    assert cells(ours, "hbm") == [["Average", 3000, 500], [0, 2000, 1000], [5, 4000, 0]]
    assert [e["Read(MB/s)"] for e in counters(ours, "HBM 5/Read")] == [0, 6000, 6000]
    assert ours.query("SELECT max(bandwidth) FROM HBM") == [(6000 * MIB,)]
    # 1,536 counts of 4 KiB are 6 MiB; 75 of 100 requests hit.
    assert cells(ours, "llc_read_write") == [["read", "Average", 75, 125], ["read", 1, 75, 125]]
    assert ours.query("SELECT max(throughput), min(hitRate) FROM LLC") == [(187.5 * MIB, 75)]
    assert ours.query(
        "SELECT value, max(bandwidth) FROM QOS JOIN STRING_IDS ON id = eventName GROUP BY 1"
    ) == [("QoS 0:AIC_DAT", 15_000 * MIB), ("QoS 1:SDMA", 7 * MIB)]


@checks("ddr")
def test_ddr_times_go_on_after_71_minutes(run):
    sampled = Sampled(ASCEND_310B)
    wrap = 2**32 * US
    sampled.capture.now = wrap + STEP
    for at in (wrap - 2 * STEP, wrap - STEP, wrap, wrap + STEP):
        for controller in (0, 1):
            sampled.ddr(at, controller, 16 * MIB, 4 * MIB)
        sampled.ddr(at, 0, MIB, MIB, master=3)
    ours = run(sampled, "--only", "ddr")
    assert ours.query("SELECT timestampNs, read, write FROM DDR")[1:] == [
        (WALL_START_NS + wrap + turn * STEP, 1000 * MIB, 250 * MIB) for turn in (-1, 0, 1)
    ]
    assert cells(ours, "ddr") == [["Average", pytest.approx(750, abs=0.01), pytest.approx(187.5)]]


@checks("pcie")
def test_pcie_beyond_32_bits_and_before_any_traffic(run):
    sampled = Sampled()
    sampled.pcie(STEP, [0xFFFFF, 0, 0] * 7)
    sampled.pcie(2 * STEP, [1024, 32768, 16384] * 3 + [1500, 9000, 2500] + [0xFFFFF, 0, 0] * 3)
    ours = run(sampled)
    rows = cells(ours, "pcie")
    assert rows[0] == ["Tx_p_avg(MB/s)", 976.563, 31250, 15625]
    assert rows[3:5] == [["Tx_latency_avg(us)", 1.5, 9, 2.5], ["Rx_p_avg(MB/s)", 0, 0, 0]]
    assert ours.query("SELECT timestampNs, txPostMax, txNonpostLatencyAvg, rxCplMin FROM PCIE") == [
        (WALL_START_NS + 2 * STEP, 32_768_000_000, 2500, 0)
    ]
    assert counters(ours, "PCIe_post") == [{"Tx": 15625, "Rx": 0}]


@checks("hccs")
def test_hccs_leaves_out_the_interval_in_which_a_counter_wraps(run):
    sampled = Sampled()
    for turn, sent in enumerate((-96, -32, 16, 112, 113)):
        sampled.hccs(turn * STEP, sent * MIB % 2**64, turn * 16 * MIB + 5)
    ours = run(sampled)
    assert ours.query("SELECT timestampNs, txThroughput FROM HCCS")[:2] == [
        (WALL_START_NS + STEP, 2000 * MIB),
        (WALL_START_NS + 3 * STEP, 3000 * MIB),
    ]
    assert cells(ours, "hccs")[1] == ["Rx (MB/s)", 500, 500, 500]


@pytest.mark.parametrize("key", ["nic", "roce"])
@checks("nic roce")
def test_ports(run, key):
    sampled = Sampled()
    for turn in (2, 0, 1):  # Time goes backwards, and the count of packets sent starts over.
        received = (9, 9, 1000 + turn * 400, 2**40 + turn * MIB, turn * 2, 50 + turn * 10)
        sampled.port(key, turn * STEP, 1000, received, (9, 9, (500, 564, 3)[turn], 0, 0, 0), 0)
    sampled.port(key, STEP, 0, (70, 5000, 0, 0, 1, 1), (30, 0, 0, 0, 0, 0), 1)
    ours = run(sampled)
    # A MiB in 32 ms is 250 of the link's 1,000 megabits a second.
    assert cells(ours, key) == [
        ["1750000000064000.000\t", 1000, 25, 12_500, 0.5, 2.5, 0, 1000, 0, 0, 0],
        ["1750000000032000.000\t", 0, 0, 70, 0, 0, 0, 30, 0, 0, 1],
    ]
    assert ours.query(f"SELECT max(rxBytes) FROM {key}") == [(2**40 + 2 * MIB,)]
    assert counters(ours, "Port 0/Rx")[0]["Rx Dropped Rate"] == 0.05


def test_older_drivers_name_no_port(run):
    sampled = Sampled()
    sampled.port("nic", STEP, 1000, (1, 2, 3, 4, 0, 0), (5, 6, 7, 8, 0, 0))
    assert run(sampled).query("SELECT rxPackets, txBytes, funcId FROM NIC") == [(3, 8, 0)]


@checks("inter_soc_transmission stars_soc acc_pmu sio stars_chip_trans soc_pmu")
def test_samples_of_the_scheduler(run):
    sampled = Sampled()
    for turn in (1, 2):
        sampled.levels(turn * STEP, turn * 3, turn * 100)
        sampled.accelerator(turn * STEP, 0, 1, 8, 3, 6)
        sampled.accelerator(turn * STEP, 7, 2, 7, 4, 5)
        sampled.die_link(turn * STEP, 1, [size * MIB for size in range(8)])
    sampled.chip_link(STEP, PA_LINK, 3, 40, 50)
    sampled.chip_link(STEP, PCIE_LINK, 1, 60, 70)
    sampled.chip_link(2 * STEP, PCIE_LINK, 1, 2**64 - 1, 2**64 - 1)
    sampled.translation(sampled.tasks[1], 10, 80, 50, 20)
    sampled.translation(999, 0, 0, 0, 0)
    ours = run(sampled)
    assert cells(ours, "inter_soc_transmission") == [["average", 4.5, 150]]
    assert ours.query("SELECT l2BufferBwLevel, mataBwLevel FROM SOC_BANDWIDTH_LEVEL")[1] == (6, 200)
    assert ours.query("SELECT * FROM ACC_PMU")[1] == (7, 2, 7, 4, 5, WALL_START_NS + STEP, 0)
    names = ("read_bandwidth", "write_bandwidth", "read_ost", "write_ost")
    assert [counters(ours, name) for name in names] == [[{"value": n}] * 2 for n in (2, 8, 4, 6)]
    assert counters(ours, "dat_rx") == [{"die 1": 93.75}]
    assert ours.query("SELECT txReq FROM SIO") == [(pytest.approx(125 * MIB),)]
    assert counters(ours, "PA Link Tx") == [{"PA Link Tx": 50, "PA Link ID": 3}]
    assert counters(ours, "PCIE Write Bandwidth") == [{"PCIE Write Bandwidth": 60, "PCIE ID": 1}]
    assert cells(ours, "soc_pmu") == [[2, 1, 0.875, 0.125, "kernel_1"], [2, 999, 0, 0, "N/A"]]


@checks("dvpp")
def test_media_engines(run):
    sampled = Sampled()
    for turn, (busy_us, frames) in enumerate(
        ((2**32 - 300, 5), (2**32 - 100, 7), (50, 9), (90, 10))
    ):
        sampled.media(turn * STEP, 0, 4, 3, busy_us, frames, 10 + turn)
    assert cells(run(sampled), "dvpp") == [[0, "VPC", 3, 240, 5, 13]]


@checks("ai_core_utilization ai_vector_core_utilization")
def test_sampled_cores(run):
    sampled = Sampled()
    sampled.capture.count(PIPES, PIPES, "sample-based")
    full = 1800 * STEP // US
    for turn in (1, 2):
        for core, cycles in ((0, full // 2), (1, full // 4), (30, full), (31, 0)):
            shares = (0.1, 0.4, 0.05, 0.2, 0.8, 0.3, 0.01, 0.001)
            sampled.core(turn * STEP, core, cycles, [round(share * cycles) for share in shares])
    ours = run(sampled)
    values = [0.1, 0.4, 0.05, 0.2, 0.8, 0.3, 0.1, 2]
    assert cells(ours, "ai_core_utilization") == [
        [n, *values] for n in ("Core0", "Core1", "Average")
    ]
    assert cells(ours, "ai_vector_core_utilization")[:2] == [
        ["Core30", *values],
        ["Core31", *[0] * 8],
    ]
    assert [e["Utilization(%)"] for e in counters(ours, "Average")] == [0, 37.5]
    assert ours.query("SELECT coreId, max(usage) FROM SAMPLE_PMU_TIMELINE GROUP BY 1") == [
        (0, 50),
        (1, 25),
        (30, 100),
        (31, 0),
    ]


@checks("host_cpu_usage host_mem_usage host_network_usage host_disk_usage")
def test_use_of_the_host(run):
    sampled = Sampled()
    for turn in range(3):
        at = turn * 40 * MS  # Four ticks.
        sampled.host_threads(at, {1: (turn * 3, 2), 2: (9, 6), 3: (50 - turn, 6)}, name="a (b) c")
        sampled.host_memory(at, (1, 2**21, 2**20)[turn])
        sampled.host_network(at, lo=(turn * MIB, 0), eth0=(turn * 768_000, turn * 256_000))
        sampled.host_disk(at, f"{turn}.00 M/s", "2048.00 B/s", f"0.00 % {turn}.50 %")
    ours = run(sampled)
    assert cells(ours, "host_cpu_usage") == [[16, 2, 1]]
    assert ours.query("SELECT DISTINCT cpuId, usage FROM CPU_USAGE") == [(2, 75), (6, 0)]
    assert counters(ours, "CPU Avg") == [{"Usage(%)": 75 / 16}] * 2
    assert cells(ours, "host_mem_usage") == [[2**24, 2**23, 2**23 / 0.8]]
    assert ours.query("SELECT * FROM HOST_MEM_USAGE")[0] == (WALL_START_NS, 50)
    assert cells(ours, "host_network_usage") == [[244_140.625, 25_000, 31_250]]
    assert counters(ours, "Network Usage") == [{"Usage(%)": 20.48}] * 2
    assert cells(ours, "host_disk_usage") == [[2048, 2560, 2, 2.5]]
    last = (WALL_START_NS + 40 * MS, 2 * MIB, 2048, 2.5)
    assert ours.query("SELECT * FROM HOST_DISK_USAGE")[2] == last


@checks("os_runtime_api os_runtime_statistic")
def test_system_calls(run):
    sampled = Sampled()
    sampled.system_call(5 * MS, 100, "getpid", 7)  # The first line is put at the start.
    sampled.system_call(6 * MS, 100, "futex", 7)
    sampled.system_call(9 * MS, 500, "futex", 7)
    sampled.system_call(8 * MS, 150, "pread64")
    sampled.thread_call(20 * MS, 250, "pthread_mutex_lock", 7)
    ours = run(sampled)
    assert cells(ours, "os_runtime_statistic") == [
        [4242, 7, "futex", 0.6, 600, 2, 300, 500, 100],
        [4242, 7, "pthread_mutex_lock", 0.25, 250, 1, 250, 250, 250],
        [4242, 4242, "pread64", 0.15, 150, 1, 150, 150, 150],
    ]
    assert ours.query(
        f"""SELECT value, globalTid & 65535, startNs - {WALL_START_NS}, endNs - startNs
            FROM OSRT_API JOIN STRING_IDS ON id = name ORDER BY startNs"""
    ) == [
        ("pthread_mutex_lock", 7, 0, 250 * US),
        ("futex", 7, MS, 100 * US),
        ("pread64", 4242, 3 * MS, 150 * US),
        ("futex", 7, 4 * MS, 500 * US),
    ]


@checks("cpu_usage sys_mem process_cpu_usage process_mem")
def test_cpus_and_processes(run):
    sampled = Sampled()
    busy, idle = (400, 50, 200, 200, 70, 30, 50, 0, 0, 0), (0, 0, 0, 1000, 0, 0, 0, 0, 0, 0)
    for turn in (1, 2):
        sampled.cpu_times(turn * STEP, [busy, busy, idle, busy])
        sampled.system_memory(turn * STEP, [100 * field + turn for field in range(9)])
        sampled.process(turn * STEP, 8, "kworker/0:1 x", (turn * 10, 5, 3, 2), 1000, (turn, 7, 3))
        sampled.process(turn * STEP, 9, "=cmd", (300, 0, 0, 0), 1000, (90, 8, 1), on_host=True)
    ours = run(sampled)
    assert cells(ours, "cpu_usage") == [
        ["aicpu", 20, 10, 3.5, 1.5, 2.5, 60],
        ["ctrlcpu", 40, 20, 7, 3, 5, 20],
    ]
    assert cells(ours, "sys_mem") == [[100 * field + 1 for field in range(9)]]
    assert cells(ours, "process_cpu_usage") == [[8, "kworker/0:1 x", 2.5], [9, "'=cmd", 30]]
    assert cells(ours, "process_mem")[0] == [8, "kworker/0:1 x", 1, 7, 3]
    assert ours.column("process_mem", "Device_id") == ["0", "host"]


@pytest.mark.parametrize("short", [False, True])
@checks("""ctrl_cpu_pmu_events ctrl_cpu_top_function ai_cpu_pmu_events ai_cpu_top_function
       ts_cpu_pmu_events ts_cpu_top_function""")
def test_events_of_cpus(run, short):
    sampled = Sampled()
    sampled.cpu_event(STEP, 0, "r11", 100, "operator+(A const&)+0x4", "[kernel.kallsyms]")
    sampled.cpu_event(STEP, 0, "r11", 300, "poll+0x10")
    sampled.cpu_event(STEP, 0, "r10", 7, "poll+0x10")
    sampled.cpu_event(STEP, 1, "raw 0x11", 20, "[unknown]")
    sampled.cpu_event(STEP, 2, "r11", 30, "[unknown]")
    sampled.cpu_event(STEP, 2, "r999", 1, "[unknown]")
    for address, cycles in ((0x10, 50), (0x20, 800), (0x10, 150)):
        sampled.scheduler_events(address, cycles, 33, short)
    ours = run(sampled)
    assert cells(ours, "ctrl_cpu_pmu_events") == [
        ["0x11", "Cpu_cycles", 400],
        ["0x10", "Br_mis_pred", 7],
    ]
    assert cells(ours, "ctrl_cpu_top_function") == [
        ["poll", "/usr/lib/libc.so", 300, 75],
        ["operator+(A const&)", "[kernel.kallsyms]", 100, 25],
    ]
    assert cells(ours, "ai_cpu_pmu_events") == [["0x11", "Cpu_cycles", 50], ["0x999", "N/A", 1]]
    assert cells(ours, "ai_cpu_top_function") == [["unknown", "/usr/lib/libc.so", 50, 100]]
    assert cells(ours, "ts_cpu_pmu_events") == [
        ["0x11", "Cpu_cycles", 1000],
        ["0x8", "Inst_retired", 99],
    ]
    assert cells(ours, "ts_cpu_top_function") == [["0x20", 800, 80], ["0x10", 200, 20]]


@pytest.mark.parametrize("times", [[], [MS], [MS, MS], [50 * MS, 30 * MS, MS, 30 * MS]])
def test_few_samples_or_disordered_ones_give_finite_values(run, monkeypatch, times):
    stems = everything()
    monkeypatch.setattr(sample_scenarios, "TIMES", times)
    sampled = everything()
    sampled.device = dict.fromkeys(stems.device, b"") | sampled.device
    sampled.host = dict.fromkeys(stems.host, b"") | sampled.host
    ours = run(sampled, *ALL_FORMATS)
    assert_finite(ours)
    assert ("nic.csv" in ours.files()) == bool(times)
    assert len(ours.rows("op_summary")) == 3


def test_order_of_samples_does_not_matter(run):
    def exported(order):
        sampled = Sampled()
        for turn in order:
            sample_scenarios.add_shared_sources(sampled, turn, turn * STEP)
            sampled.hccs(turn * STEP, turn * turn * MIB, turn * MIB)
            sampled.die_link(turn * STEP, 0, [turn] * 8)
        return run(sampled).contents()

    assert exported([3, 1, 4, 0, 2]) == exported(range(5))


def test_records_and_lines_may_span_slices(run):
    assert run(everything(), slice_bytes=997).contents() == run(everything()).contents()


def test_random_damage_is_named_and_costs_only_samples(run):
    whole = run(everything())
    for seed in range(4):
        chance, sampled = random.Random(seed), everything()
        for files in (sampled.device, sampled.host):
            for stem, data in files.items():
                damaged = bytearray(data[:-3])
                for _ in range(seed * 15):
                    damaged[chance.randrange(len(damaged))] = chance.choice(b"\0\xff\n9 :-e")
                files[stem] = bytes(damaged)
        ours = run(sampled, *ALL_FORMATS, status=3)
        assert_finite(ours)
        assert ours.rows("op_summary") == whole.rows("op_summary")
        assert "hbm.data.0.slice_0: ends in the middle of a record" in ours.stderr
        assert "host_mem.data.slice_0: ends in the middle of a record" in ours.stderr


def test_a_bad_line_or_a_lost_slice_costs_only_its_samples(run):
    sampled = Sampled()
    for turn in range(10):
        sampled.port("nic", turn * MS, 1000, (1, 2, turn, 4, 0, 0), (5, 6, 7, 8, 0, 0), 0)
    _header, *lines = sampled.device["nic.data"].splitlines(keepends=True)
    lines[8] = lines[8].replace(b"1000", b"1x00")
    sampled.device["nic.data"] = b"".join(lines)

    def lose_slice(capture):
        for path in capture.glob("device_0/data/nic.data.0.slice_1*"):
            path.unlink()

    ours = run(sampled, edit=lose_slice, status=3, slice_bytes=len(lines[0]) * 5 // 2)
    assert [n for (n,) in ours.query("SELECT rxPackets FROM NIC")] == [0, 1, 6, 7, 9]
    assert "nic.data.0.slice_1: is missing" in ours.stderr
    assert "has 1 bad record" in ours.stderr


def test_without_the_reading_of_the_device_clock_samples_keep_their_spacing(run):
    sampled = Sampled()
    for turn in (1, 2):
        sampled.pcie(turn * STEP, [1] * 21)
        sampled.qos(turn * STEP, 1)
    ours = run(sampled, edit=lambda path: (path / "device_0/dev_start.log.0").unlink(), status=3)
    for table in ("PCIE", "QOS"):
        times = ours.query(f"SELECT DISTINCT timestampNs - {WALL_START_NS} FROM {table}")
        assert times == [(0,), (STEP,)]


def test_a_time_range_narrows_every_series(run):
    whole, part = run(everything()), run(everything(), "--time", "0.03-0.07")
    tables = whole.query(
        """SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c
           WHERE c.name = 'timestampNs' AND t.name != 'AICORE_FREQ'"""
    )
    assert len(tables) >= 16
    for (table,) in tables:
        times = f"SELECT timestampNs - {WALL_START_NS} FROM {table}"
        inside = [row for row in whole.query(times) if 30 * MS <= row[0] < 70 * MS]
        assert inside and part.query(times) == inside, table
    # Rates are worked out before the selection, so its first sample has one too.
    assert part.query("SELECT min(bandwidth) > 0 FROM HBM") == [(1,)]
    assert cells(part, "hbm") != cells(whole, "hbm")


def test_perfetto_has_a_track_for_each_quantity(run):
    ours = run(everything(), "--format", "perfetto")
    trace = Trace(ours.files()["msprof.pftrace"].read_bytes())
    assert trace.counters["PA Link Rx: link 5"][0] == (WALL_START_NS + 19_707 * US, 101)
    assert trace.counters["Port 1/Rx: Rx Packets"][0][1] == 4500
    assert min(value for _, value in trace.counters["LLC 0 Read/Hit Rate"]) > 1
    assert {"Core 24", "CPU Avg", "req_tx: die 1", "DDR/Read"} <= trace.counters.keys()
    assert sum(each.name == "pthread_cond_wait" for each in trace.slices) == 6


def test_json_summaries_hold_the_same_rows(run):
    as_csv, as_json = run(everything()), run(everything(), "--summary-format", "json")
    for name in as_csv.files().keys() - {"msprof.db", "msprof.json"}:
        key = name.removesuffix(".csv")
        assert len(read_json(as_json.files()[f"{key}.json"])) == len(as_csv.rows(key)), key
    assert [row["Device_id"] for row in read_json(as_json.files()["sys_mem.json"])] == [0, "host"]


def test_simulated_load_follows_the_steps(tmp_path, out):
    npuprof(
        "simulate", tmp_path / "run", "--system", "--sample-us", 500, "--ranks", 1, "--layers", 1
    )
    ours = export(tmp_path / "run", out)
    assert "decoder" not in ours.stderr
    (rank,) = read_json(tmp_path / "run" / "truth.json")["ranks"]
    first_start = ours.query("SELECT min(startNs) FROM TASK")[0][0]
    ((before, during),) = ours.query(
        f"""SELECT max(iif(timestampNs < {first_start}, bandwidth, 0)), max(bandwidth) FROM HBM"""
    )
    assert rank["steps"] and 0 < before * 10 < during
