"""VIC-DDPM in PyTorch, as a peer. FOLDER holds its engine.py, net.py and general.safetensors.

pytorch_peer.py FOLDER step SIDE         prints the median seconds of a step, as step.c does
pytorch_peer.py FOLDER solve IN OUT      deconvolves a batch of problems, saved by NumPy
"""

import importlib
import json
import statistics
import sys
import time
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file


def time_step(engine: Any, net: Any, side: int) -> None:
    lag = torch.arange(2 * side) - side
    psf = torch.exp(-((lag[:, None] ** 2 + lag**2) / 8).clamp_max(30))[None]
    middle = slice(side // 2, side // 2 + side)
    off, zero = torch.zeros(1), torch.zeros(1, 1, 1)
    dirty = 1000 * psf[:, middle, middle]
    problem = engine.prepare(dirty, torch.fft.ifftshift(psf, (1, 2)), off, off)
    x, sd = engine.start(problem)
    seconds = []
    for step in range(13):
        began = time.perf_counter()
        x, sd = engine.step(net, problem, x, sd, torch.zeros_like(x), zero, zero + step)
        seconds.append(time.perf_counter() - began)
    print(json.dumps({"step": statistics.median(seconds)}))


def solve(engine: Any, net: Any, problems_path: str, models_path: str) -> None:
    """The dirty images are in units of their noise, and so are the models."""
    stored = {name: torch.tensor(value).float() for name, value in np.load(problems_path).items()}
    psf, filled = torch.fft.ifftshift(stored["psf"], (1, 2)), stored["filled"]
    problems = engine.prepare(stored["dirty"], psf, 0 * filled, filled)
    np.save(models_path, engine.polish(problems, *engine.posterior_mean(net, problems)).numpy())


def main() -> None:
    folder, task, *arguments = sys.argv[1:]
    sys.dont_write_bytecode = True
    sys.path.insert(0, folder)
    engine = importlib.import_module("engine")
    net = importlib.import_module("net").UNet().to(memory_format=torch.channels_last).eval()
    net.load_state_dict(load_file(f"{folder}/general.safetensors"))
    with torch.no_grad():
        if task == "step":
            time_step(engine, net, int(arguments[0]))
        else:
            solve(engine, net, *arguments)


if __name__ == "__main__":
    main()
