"""Other tools' files, and folders and archives of them, as traces."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path

from natsort import natsort_key

from zfd.core.errors import ZfdError
from zfd.core.trace import Trace
from zfd.formats.tables.sheets import NoTable, blaming, open_zip, read_content
from zfd.formats.tools import idtrackerai
from zfd.formats.tools.joining import join_parts
from zfd.formats.tools.recognising import read_parts, zip_kind
from zfd.formats.tools.samples import Part, check_size
from zfd.store.header import HEADER_FILE

SUFFIXES = (
    ".h5", ".hdf5", ".npz", ".parquet", ".json", ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".zip",
    ".npy",
)  # fmt: skip
"""What is opened in a folder. Of a trial that is there in two forms, the earlier is taken."""
HIDDEN = ".", "~$", "__MACOSX"
MAX_FILES = 200_000

Files = dict[Path, Callable[[], bytes]]
Found = list[tuple[Path, Part]]
"""Parts, each with the folder of its trial."""


def read_traces(*paths: Path) -> Iterator[Trace]:
    """Yield the trials in files, zip files and folders, those of a folder in natural order.

    Files that each hold one animal of a trial become one trace if they are given together.
    """
    found: Found = []
    for path in paths:
        if path.is_dir():
            found += _read_folder(path, _files_under(path))
        else:
            attributes = path.parent / idtrackerai.ATTRIBUTES_FILE
            files = _loaders([path, attributes] if attributes.is_file() else [path])
            found += _read_file(path, files)
    traces = [
        (folder, trace)
        for folder, group in groupby(found, lambda item: item[0])
        for trace in join_parts([part for _, part in group])
    ]
    names = Counter(trace.name for _, trace in traces)
    folders = Counter((folder, trace.name) for folder, trace in traces)
    for folder, trace in traces:
        if names[trace.name] > folders[folder, trace.name]:
            yield replace(trace, name=f"{folder.absolute().stem} {trace.name}")
        else:
            yield trace


def _loaders(paths: list[Path]) -> Files:
    return {path: partial(read_content, path) for path in paths}


def _files_under(folder: Path) -> Files:
    """List a folder's files, but for those of recordings, which are read as recordings."""
    paths = list(islice(folder.rglob("*"), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise ZfdError(f"{folder} holds more than {MAX_FILES:,} files; give a folder within it")
    recordings = {path.parent for path in paths if path.name == HEADER_FILE}
    return _loaders([p for p in paths if recordings.isdisjoint(p.parents) and not p.is_dir()])


def _read_file(path: Path, files: Files, in_archive: bool = False) -> Found:
    def beside(name: str) -> bytes | None:
        return files.get(path.parent / name, lambda: None)()

    with blaming(path):
        content = files[path]()
        if not content:
            raise ZfdError("the file is empty")
        if zip_kind(content) != "files":
            return [(_trial_folder(path), part) for part in read_parts(content, path.stem, beside)]
        if in_archive:
            raise ZfdError("a zip file within a zip file is not read; unpack the outer one")
    with open_zip(content, path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        inside: Files = {path / m.filename.lstrip("/"): partial(archive.read, m) for m in members}
        return _read_folder(path, inside, in_archive=True)


def _read_folder(folder: Path, files: Files, in_archive: bool = False) -> Found:
    """Read each trial once, and pass over the files that are no traces."""
    found: Found = []
    taken: dict[tuple[Path, str], set[str]] = {}
    passed: dict[Path, NoTable] = {}
    kinds_read, positions = set(), 0
    for path in sorted((path for path in files if _worth_opening(path, folder)), key=_order):
        tools = taken.setdefault((_trial_folder(path), _trial_stem(path)), set())
        of_session = _trial_stem(path) == ""
        if of_session and tools:
            continue
        try:
            parts = _read_file(path, files, in_archive)
        except NoTable as error:
            if path.suffix.lower() == ".npy" and of_session:
                raise ZfdError(str(error)) from None
            passed[path] = error
            continue
        if (tool := parts[0][1].trace.tool) in tools and path.suffix.lower() != ".zip":
            continue
        tools.add(tool)
        if of_session:
            session = _trial_folder(path).resolve().name.removesuffix(".zip")
            parts = [(at, p._replace(trace=replace(p.trace, name=session))) for at, p in parts]
        else:
            kinds_read.add((path.parent, path.suffix.lower()))
        found += parts
        positions += sum(part.trace.x.size for _, part in parts)
        with blaming(folder):
            check_size(positions, 1)
    if not found:
        example = f" ({next(iter(passed.values()))})" if passed else ""
        raise NoTable(f"{folder} is no recording and holds no traces{example}")
    alike = tuple(p.name for p in passed if (p.parent, p.suffix.lower()) in kinds_read)
    return [
        (at, part._replace(trace=replace(part.trace, passed_over=part.trace.passed_over + alike)))
        for at, part in found
    ]


def _worth_opening(path: Path, folder: Path) -> bool:
    hidden = any(name.startswith(HIDDEN) for name in path.relative_to(folder).parts)
    return not hidden and path.suffix.lower() in SUFFIXES


def _trial_folder(path: Path) -> Path:
    """Return a file's folder or, for idtracker.ai's own names, that of its session."""
    folder = path.parent
    while _trial_stem(path) == "" and folder.name.removesuffix("_csv") in idtrackerai.VERSIONS:
        folder = folder.parent
    return folder


def _trial_stem(path: Path) -> str:
    """Return what the forms of one trial share of their names."""
    return "" if path.stem in idtrackerai.VERSIONS else re.sub("_filtered$", "", path.stem)


def _order(path: Path) -> tuple[object, ...]:
    folder = path.parent.name
    version = folder.removesuffix("_csv") if folder.endswith("_csv") else path.stem
    return (
        natsort_key(str(_trial_folder(path))),
        natsort_key(_trial_stem(path)),
        path.suffix.lower() == ".npy",
        idtrackerai.VERSIONS.index(version) if version in idtrackerai.VERSIONS else 0,
        not path.stem.endswith("_filtered"),
        SUFFIXES.index(path.suffix.lower()),
    )
