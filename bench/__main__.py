"""Runs the benchmarks named as arguments, or all of them."""

import sys
import tempfile
from pathlib import Path

from bench import commands, identity, service, steps
from bench.measuring import ADULTS

ON_REAL_FOOTAGE = [
    steps.step,
    commands.record,
    commands.start,
    identity.enrolment,
    identity.backbones,
]
ON_REAL_FOOTAGE += [identity.window_sizes]
SIMULATED = [
    commands.latency,
    commands.memory,
    steps.crowds,
    identity.monte_carlo,
    identity.live_names,
]
SIMULATED += [identity.photo_days, identity.video_days]
SIMULATED += [service.kills, service.capacity, service.overload, service.month, service.soak]

for benchmark in ON_REAL_FOOTAGE + SIMULATED:
    if benchmark.__name__ not in (sys.argv[1:] or [benchmark.__name__]):
        continue
    print(f"\n{benchmark.__name__}: {benchmark.__doc__}")
    if benchmark in ON_REAL_FOOTAGE and not ADULTS.exists():
        print(f"  skipped: {ADULTS} is missing; set ZFD_TEST_DATA")
        continue
    with tempfile.TemporaryDirectory(prefix="zfd-bench-") as folder:
        for name, figure in benchmark(Path(folder)):
            print(f"  {name:44} {figure}", flush=True)
