"""Tables of features: zfd's own, and those published with the FARM paper."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from zfd.core.errors import ZfdError
from zfd.core.words import some
from zfd.formats.tables.results import read_results
from zfd.statistics import samples
from zfd.statistics.groups import read_groups, row_labels

LABELS = ("name", *samples.LABELS)
MAX_FEATURES = 500
LEAST_FEATURES = 3
"""Two values, once scaled, are always -1 and 1."""


@dataclass(frozen=True)
class Features:
    """`labels` has every row of the file, and `values` those that can be clustered."""

    path: Path
    labels: pd.DataFrame
    values: pd.DataFrame
    warnings: list[str]


def read_features(path: Path, wanted: list[str] | None = None) -> Features:
    """Read a features.csv, or its folder. `wanted` are the features of a saved clustering."""
    path = path / "features.csv" if path.is_dir() else path
    table = read_results(path, LABELS)
    labels = table[[label for label in LABELS if label in table]]
    if "name" not in labels:
        labels.insert(0, "name", row_labels(table))
    columns = [column for column in samples.endpoint_columns(table) if column != "name"]
    values = samples.numeric(table, columns).dropna(axis=1, how="all")
    warnings = []
    if unused := [column for column in columns if column not in values]:
        warnings.append(f"These columns hold no numbers, and are not used: {some(unused)}.")
    if wanted is not None:
        _check_alike(path, list(values), wanted)
        values = values[wanted]
    if not LEAST_FEATURES <= (count := len(values.columns)) <= MAX_FEATURES:
        raise ZfdError(
            f"{path} has {count} features; clustering takes {LEAST_FEATURES} to {MAX_FEATURES}"
        )
    unusable = values.isna().any(axis=1) | (values.max(axis=1) == values.min(axis=1))
    if unusable.all():
        raise ZfdError(f"every row of {path} has empty cells, or one value throughout")
    if unusable.any():
        names = some(labels["name"][unusable])
        warnings.append(f"Left out for empty cells, or one value throughout: {names}.")
    return Features(path, labels, values[~unusable], warnings)


def with_groups(features: Features, path: Path) -> Features:
    """Label each row with its group. In a published table the name stands for the input."""
    labels = features.labels
    keys = labels if "input" in labels else labels.assign(input=labels["name"])
    groups, warnings = read_groups(path).assign(keys)
    return replace(
        features, labels=labels.assign(group=groups), warnings=features.warnings + warnings
    )


def _check_alike(path: Path, found: list[str], wanted: list[str]) -> None:
    lacking, extra = [c for c in wanted if c not in found], [c for c in found if c not in wanted]
    if lacking or extra:
        difference = f"it lacks {some(lacking)}" if lacking else f"it also has {some(extra)}"
        raise ZfdError(
            f"{path} has other features than the clustering was fitted on: {difference}. "
            "Both tables must come from the same program, layout and units"
        )
