"""The vendor's export keys, and the mark on each test that checks one from raw bytes."""

VENDOR_KEYS = """
    acc_pmu ai_core_utilization ai_cpu_pmu_events ai_cpu_top_function ai_vector_core_utilization
    aicpu aicpu_mi api api_statistic block_detail ccu_channel ccu_mission communication
    communication_statistic cpu_usage ctrl_cpu_pmu_events ctrl_cpu_top_function ddr dp dpu dvpp
    ffts_sub_task_time freq fusion_op fusion_task hbm hccs host_cpu_usage host_disk_usage
    host_mem_usage host_network_usage instr inter_soc_transmission l2_cache llc_aicpu llc_bandwidth
    llc_ctrlcpu llc_read_write low_power memory_record msprof msprof_tx nic npu_mem npu_module_mem
    op_statistic op_summary operator_memory os_runtime_api os_runtime_statistic pcie
    process_cpu_usage process_mem qos roce sio soc_pmu stars_chip_trans stars_soc static_op_mem
    step_trace sys_mem task_time ts_cpu_pmu_events ts_cpu_top_function ub voltage"""


def checks(keys):
    """For a test that compares those keys' values with ones that no exporter gave it."""

    def mark(test):
        test.checked_keys = keys.split()
        return test

    return mark


# Simulated jobs that have all the keys between them, and the keys that only a later one has.
JOBS = {
    "--all-sources": "",
    "--chip 950 --all-sources": "ccu_channel ccu_mission dpu fusion_task instr low_power ub",
    "--sample-cores": "ai_core_utilization ai_vector_core_utilization",
    "--chip 310 --system": "ddr llc_bandwidth",
    "--chip 310 --llc-capacity": "llc_aicpu llc_ctrlcpu",
    "--execution graph": "fusion_op static_op_mem",
    "--execution dynamic-graph": "aicpu_mi dp memory_record operator_memory",
}


def keys_of(job):
    return JOBS[job].split() or sorted(
        set(VENDOR_KEYS.split()) - set(" ".join(JOBS.values()).split())
    )
