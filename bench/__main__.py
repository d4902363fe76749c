"""Runs the benchmarks named as arguments, or all of them."""

import sys
import tempfile
from pathlib import Path

from bench import (
    analysis,
    batch,
    commands,
    comparing,
    formats,
    identity,
    install,
    interfaces,
    service,
    steps,
    web,
)
from bench.measuring import ADULTS

ON_REAL_DATA = [
    *(steps.step, commands.record, commands.start, batch.batch, install.install),
    *(identity.enrolment, identity.backbones, identity.window_sizes),
    *(analysis.traces, formats.reading, formats.writing),
    *(comparing.clustering, comparing.paper_clusters),
]
SIMULATED = [
    *(commands.latency, commands.memory, steps.crowds),
    *(interfaces.footage, interfaces.recordings, interfaces.individuals),
    *(identity.monte_carlo, identity.live_names, identity.photo_days, identity.video_days),
    *(analysis.sleep, comparing.false_positives, comparing.recovery, comparing.comparing),
    *(web.page_loads, web.viewers, web.web_api),
    *(service.kills, service.capacity, service.overload, service.month, service.soak),
]

by_name = {benchmark.__name__: benchmark for benchmark in ON_REAL_DATA + SIMULATED}
if unknown := set(sys.argv[1:]) - set(by_name):
    sys.exit(f"no benchmark is named {', '.join(unknown)}; there are {', '.join(by_name)}")
for benchmark in map(by_name.get, sys.argv[1:] or by_name):
    print(f"\n{benchmark.__name__}: {benchmark.__doc__}")
    if benchmark in ON_REAL_DATA and not ADULTS.exists():
        print(f"  skipped: {ADULTS} is missing; set ZFD_TEST_DATA")
        continue
    with tempfile.TemporaryDirectory(prefix="zfd-bench-") as folder:
        for name, figure in benchmark(Path(folder)):
            print(f"  {name:44} {figure}", flush=True)
