"""A PyTorch job on the CPU, with marks and a schedule that records steps 2 to 4 of 7."""

import gc
import sys
import time

import torch
from npuprof import profiler
from npuprof.profiler import mstx

torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.ReLU(), torch.nn.Linear(64, 10))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)


def train(step):
    mstx.mark(f"batch {step}", domain="data")
    inputs, labels = torch.randn(16, 32), torch.randint(10, (16,))
    with mstx.mstx_range("forward"):
        loss = torch.nn.functional.cross_entropy(model(inputs), labels)
    loss.backward()
    optimizer.step()
    gc.collect(0)
    time.sleep(0.04)


with profiler.profile(
    activities=[profiler.ProfilerActivity.CPU, profiler.ProfilerActivity.NPU],
    schedule=profiler.schedule(wait=1, warmup=1, active=3, repeat=1),
    record_shapes=True,
    profile_memory=True,
    with_stack=True,
    with_flops=True,
    with_modules=True,
    experimental_config=profiler._ExperimentalConfig(mstx=True, gc_detect_threshold=0),
) as recording:
    recording.add_metadata_json("distributed_args", '{"world_size": 1}')
    for step in range(7):
        train(step)
        recording.step()
if sys.argv[1:]:
    recording.export_stacks(sys.argv[1])
