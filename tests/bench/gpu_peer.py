"""VIC-DDPM in PyTorch on a GPU, compiled and replayed as a CUDA graph, as its own trainer runs it.

gpu_peer.py FOLDER step SIDE     prints the median milliseconds of a step, as step.c does
gpu_peer.py FOLDER train BATCH   the same for a training step on 128 x 128 pixels

FOLDER holds the prototype's engine.py, net.py, problems.py, train.py and general.safetensors.
"""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from safetensors.torch import load_file


def recorded(work: Callable[[], None]) -> Callable[[], None]:
    rehearsal = torch.cuda.Stream()
    rehearsal.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(rehearsal):
        for _ in range(3):
            work()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return lambda: graph.replay()


def imaging_step(net: Any, features: Any, side: int) -> Callable[[], None]:
    engine = importlib.import_module("engine")
    lag = torch.arange(2 * side, device="cuda") - side
    psf = torch.exp(-((lag[:, None] ** 2 + lag**2) / 8).clamp_max(30))[None]
    middle = slice(side // 2, side // 2 + side)
    zero = torch.zeros(1, 1, 1, device="cuda")
    dirty = 1000 * psf[:, middle, middle]
    problem = engine.prepare(dirty, torch.fft.ifftshift(psf, (1, 2)), zero, zero)
    x, sd = engine.start(problem)
    noisy = torch.zeros_like(x)

    def work() -> None:
        with torch.no_grad():
            engine.step(net, problem, x, sd, noisy, zero, zero, features=features)

    return work


def training_step(net: Any, compiled: Any, features: Any, batch: int) -> Callable[[], None]:
    train = importlib.import_module("train")
    optimiser, pool = train.Optimiser(net, "cuda"), train.Pool(128, batch, "cuda", [])
    loss = torch.compile(train.loss_of, dynamic=False)

    def work() -> None:
        pool.advance(compiled, loss, features=features)
        optimiser.step()

    return work


def prepare(folder: str, task: str, size: int) -> Callable[[], None]:
    sys.dont_write_bytecode = True
    sys.path.insert(0, folder)
    torch.backends.cudnn.benchmark = True
    net = importlib.import_module("net").UNet().to("cuda", memory_format=torch.channels_last)
    net.load_state_dict(load_file(f"{folder}/general.safetensors"))
    compiled = torch.compile(net, dynamic=False)
    features = torch.compile(importlib.import_module("engine").features, dynamic=False)
    if task == "step":
        return imaging_step(compiled, features, size)
    return training_step(net, compiled, features, size)


def median_milliseconds(replay: Callable[[], None]) -> float:
    seconds = []
    for _ in range(50):
        began = time.perf_counter()
        replay()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - began)
    return 1000 * statistics.median(seconds)


def main() -> None:
    folder, task, size = sys.argv[1:]
    work = prepare(folder, task, int(size))  # it owns the tensors that the graph reads
    print(f"{median_milliseconds(recorded(work)):.3f}")


if __name__ == "__main__":
    main()
