"""Other tools' files, folders and archives as traces, recognised by their content."""

from collections.abc import Iterator
from pathlib import Path, PurePath

from natsort import natsorted

from zfd.core.errors import ZfdError
from zfd.core.trace import Trace
from zfd.formats import ethovision, farm
from zfd.formats.samples import Part, checked
from zfd.formats.sheets import ZIP_MAGIC, blaming, decode, open_sheets, open_zip, read_content


def read_traces(path: Path) -> Iterator[Trace]:
    """Yield the trials in a file, a zip of files or a folder, in natural order of their names."""
    for file in natsorted(path.iterdir()) if path.is_dir() else [path]:
        with blaming(file):
            for part in _parts(read_content(file), file.stem):
                yield checked(part.trace)


def _parts(content: bytes, name: str) -> Iterator[Part]:
    if content.startswith(ZIP_MAGIC):
        with open_zip(content) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                for member in natsorted(archive.namelist()):
                    yield from _parts(archive.read(member), PurePath(member).stem)
                return
    elif part := farm.read_json(decode(content), name):
        yield part
        return
    for sheet in open_sheets(content):
        part = ethovision.read_sheet(sheet, name) or farm.read_sheet(sheet, name)
        if part is None:
            raise ZfdError("this is no trace that zfd knows")
        yield part
