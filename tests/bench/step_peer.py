"""Prints the median seconds of one VIC-DDPM step in PyTorch: step_peer.py FOLDER SIDE THREADS

FOLDER holds the reference implementation (engine.py, net.py, general.safetensors).
"""

import importlib
import json
import statistics
import sys
import time

import torch
from safetensors.torch import load_file


def main() -> None:
    folder, side = sys.argv[1], int(sys.argv[2])
    torch.set_num_threads(int(sys.argv[3]))
    sys.dont_write_bytecode = True
    sys.path.insert(0, folder)
    engine = importlib.import_module("engine")
    net = importlib.import_module("net").UNet().to(memory_format=torch.channels_last).eval()
    net.load_state_dict(load_file(f"{folder}/general.safetensors"))

    # The problem of step.c.
    lag = torch.arange(2 * side) - side
    psf = torch.exp(-((lag[:, None] ** 2 + lag**2) / 8).clamp_max(30))[None]
    middle = slice(side // 2, side // 2 + side)
    off = torch.zeros(1)
    problem = engine.prepare(
        1000 * psf[:, middle, middle], torch.fft.ifftshift(psf, (1, 2)), off, off
    )
    x, sd = engine.start(problem)
    zero = torch.zeros(1, 1, 1)
    seconds = []
    with torch.no_grad():
        for step in range(13):
            began = time.perf_counter()
            x, sd = engine.step(net, problem, x, sd, torch.zeros_like(x), zero, zero + step)
            seconds.append(time.perf_counter() - began)
    print(json.dumps({"step": statistics.median(seconds)}))


if __name__ == "__main__":
    main()
