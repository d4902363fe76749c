"""Opening users' HDF5 files."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.formats.tables.sheets import MAX_BYTES

MAGIC = b"\x89HDF"
FAULTS = OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError, OverflowError


@contextmanager
def open_hdf5(content: bytes) -> Iterator[Any]:
    """Open a file, and turn whatever is amiss in it into one message."""
    import h5py

    try:
        with h5py.File(io.BytesIO(content)) as file:
            yield file
    except FAULTS as error:
        raise ZfdError(f"the HDF5 file is damaged or laid out in another way ({error})") from None


def read_dataset(file: Any, name: str) -> Array:
    """Return a dataset that lies in the file itself and is not too large."""
    dataset = file[name]
    if dataset.external or dataset.is_virtual or dataset.file != file:
        raise ZfdError(f"{name} is kept in another file")
    if dataset.nbytes > MAX_BYTES:
        raise ZfdError(f"{name} unpacks to more than {MAX_BYTES // 10**6:,} MB")
    return dataset[()]
