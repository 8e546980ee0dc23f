"""Traces in the form that PyTorch's profiler writes on a GPU."""

import gzip
import json

BASE_NS = 1_751_410_836_000_000_000


class GpuTrace:
    def __init__(self, rank=0):
        self.rank, self.events = rank, []

    def span(self, category, name, start_us, duration_us, process=900, thread=900):
        times = {"ts": start_us, "dur": duration_us, "args": {}}
        self.events.append(
            {"ph": "X", "cat": category, "name": name, "pid": process, "tid": thread} | times
        )

    def kernel(self, name, start_us, duration_us):
        self.span("cpu_op", "aten::mm", start_us - 22, 9)
        self.span("cuda_runtime", "cudaLaunchKernel", start_us - 20, 5)
        self.span("kernel", name, start_us, duration_us, self.rank, 7)

    def text(self, base_comes_last=False):
        head = (
            {} if self.rank is None else {"distributedInfo": {"backend": "nccl", "rank": self.rank}}
        )
        base, events = {"baseTimeNanoseconds": BASE_NS}, {"traceEvents": self.events}
        return json.dumps(head | (events | base if base_comes_last else base | events), indent=1)

    def write(self, path, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        data = self.text(**options).encode()
        path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
        return path


def lockstep_ranks(slow_rank):
    """Four ranks that compute and then reduce, in six steps of eight layers."""
    traces, now = [GpuTrace(rank) for rank in range(4)], 1000
    for step in range(6):
        for trace in traces:
            trace.span("user_annotation", f"ProfilerStep#{step}", now - 30, 8 * 340)
            for start in range(now, now + 8 * 340, 340):
                computing = 300 if trace.rank == slow_rank else 200
                trace.kernel("gemm_kernel", start, computing)
                trace.kernel("ncclDevKernel_AllReduce_Sum_bf16", start + computing, 338 - computing)
        now += 8 * 340
    return traces
