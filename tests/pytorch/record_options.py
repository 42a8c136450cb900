"""record_options.py DIRECTORY: records one small run with each of the profiler's options.

Each trace is in a folder of its own, beside a hidden file with PyTorch's own counts.
"""
import json
import sys
from pathlib import Path
from typing import Any

import torch
from torch.profiler import profile, record_function, schedule, tensorboard_trace_handler

PLAIN_NAMES = ["forward"]
ODD_NAMES = [
    'say "hi"',
    'one " quote',
    'ends in a quote"',
    "C:\\new\\table",
    "ends in a backslash\\",
    "two\nlines",
    "a\ttab",
    "été 層",
]
EVERYTHING = dict.fromkeys(
    ["with_stack", "with_modules", "with_flops", "record_shapes", "profile_memory"], True
)


def record(directory: Path, names: list[str], gzip: bool = False, **options: Any) -> None:
    model = torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.ReLU(), torch.nn.Linear(64, 8))
    optimizer = torch.optim.Adam(model.parameters())
    handler = tensorboard_trace_handler(str(directory), use_gzip=gzip)
    steps = schedule(wait=1, warmup=1, active=3, repeat=1)

    with profile(schedule=steps, on_trace_ready=handler, **options) as profiler:
        for _ in range(5):
            for name in names:
                with record_function(name):
                    loss = torch.einsum("ij,ij->", *[model(torch.randn(16, 32))] * 2)
            loss.backward()
            optimizer.step()
            profiler.step()

    calls = {row.key: row.count for row in profiler.key_averages()}
    counts = {"addmm": calls["aten::addmm"], "ranges": {name: calls[name] for name in names}}
    (directory / ".counts").write_text(json.dumps(counts))


def main() -> None:
    root = Path(sys.argv[1])
    record(root / "plain", PLAIN_NAMES)
    record(root / "gzip", PLAIN_NAMES, gzip=True)
    record(root / "stack", PLAIN_NAMES, with_stack=True)
    record(root / "shapes", PLAIN_NAMES, record_shapes=True)
    record(root / "memory", PLAIN_NAMES, profile_memory=True)
    record(root / "everything", PLAIN_NAMES, **EVERYTHING)
    record(root / "names", ODD_NAMES)


if __name__ == "__main__":
    main()
