"""Sealed segments: an hour of rows as two Parquet files that never change again."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from zfd.core.arrays import Array, Records
from zfd.core.files import whole_file
from zfd.core.rows import ARENA_ROW, FRAME_ROW, TRACK_ROW, Block, regroup
from zfd.store.header import SEGMENTS_FOLDER, segment_paths

FRAME_COLUMNS, ARENA_COLUMNS = FRAME_ROW.names or (), ARENA_ROW.names or ()
TIME_COLUMN = FRAME_COLUMNS.index("time_s")


def write_segment(
    folder: Path, first_frame: int, first_track: int, blocks: Iterable[Block]
) -> None:
    """Write successive blocks of one setup, holding only one row group in memory."""
    (folder / SEGMENTS_FOLDER).mkdir(exist_ok=True)
    tracks_path, arenas_path = segment_paths(folder, first_frame)
    with whole_file(tracks_path) as tracks_file, whole_file(arenas_path) as arenas_file:
        writers: list[pq.ParquetWriter] = []
        try:
            for block in regroup(blocks):
                tables = (
                    _table(block.frames[["frame", "time_s"]], "track", first_track, block.tracks),
                    _table(block.frames, "arena", 0, block.arenas),
                )
                writers = writers or [
                    _writer(file, table.schema)
                    for file, table in zip((tracks_file, arenas_file), tables, strict=True)
                ]
                for writer, table in zip(writers, tables, strict=True):
                    writer.write_table(table)
        finally:
            for writer in writers:
                writer.close()


def read_segment(
    folder: Path, first_frame: int, tracks: int, arenas: int,
    start_s: float = -np.inf, end_s: float = np.inf,
) -> Iterator[Block]:  # fmt: skip
    """Yield a segment's rows, a row group at a time, less the groups outside a span of time."""
    tracks_path, arenas_path = segment_paths(folder, first_frame)
    with (
        pq.ParquetFile(tracks_path, page_checksum_verification=True) as tracks_file,
        pq.ParquetFile(arenas_path, page_checksum_verification=True) as arenas_file,
    ):
        for group in range(arenas_file.num_row_groups):
            times = arenas_file.metadata.row_group(group).column(TIME_COLUMN).statistics
            if times and times.has_min_max and (times.max < start_s or times.min >= end_s):
                continue
            table = arenas_file.read_row_group(group, [*FRAME_COLUMNS, *ARENA_COLUMNS], False)
            frames = _records(table, FRAME_ROW, arenas)
            track_rows = _records(
                tracks_file.read_row_group(group, TRACK_ROW.names, False), TRACK_ROW
            )
            arena_rows = _records(table, ARENA_ROW).reshape(len(frames), arenas)
            yield Block(frames, track_rows.reshape(len(frames), tracks), arena_rows)


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    encodings = {pa.int64(): "DELTA_BINARY_PACKED", pa.float32(): "BYTE_STREAM_SPLIT"}
    return pq.ParquetWriter(
        str(path),
        schema,
        compression="zstd",
        use_dictionary=False,
        column_encoding={f.name: encodings[f.type] for f in schema if f.type in encodings},
        write_page_checksum=True,
    )


def _table(frames: Records, key: str, first: int, rows: Records) -> pa.Table:
    count = rows.shape[1]
    columns = {name: np.repeat(frames[name], count) for name in frames.dtype.names or ()}
    columns[key] = np.tile(np.arange(first, first + count, dtype=np.int32), len(frames))
    columns |= {name: rows[name].ravel() for name in rows.dtype.names or ()}
    return pa.Table.from_arrays([_column(values) for values in columns.values()], list(columns))


def _column(values: Array) -> pa.Array:
    # pa.array would import pandas, which takes longer than sealing a short recording.
    packed = np.packbits(values, bitorder="little") if values.dtype == bool else values
    buffers = [None, pa.py_buffer(np.ascontiguousarray(packed))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _records(table: pa.Table, dtype: np.dtype[np.void], stride: int = 1) -> Records:
    records = np.empty(table.num_rows // stride, dtype)
    for name in dtype.names or ():
        records[name] = table[name].to_numpy()[::stride]
    return records
