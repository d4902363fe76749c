"""A zfd command that a recording runs beside itself. Its job says whether to run at low
priority."""

from contextlib import suppress
from pathlib import Path

from zfd.cli.main import main
from zfd.service.children import give_way, take_job

if __name__ == "__main__":
    if take_job(bool)[0]:
        give_way(19)
    with suppress(OSError):  # when Linux runs out of memory, this is the process to lose
        Path("/proc/self/oom_score_adj").write_text("1000")
    main()
