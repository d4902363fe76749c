"""A fitted clustering, which is saved as JSON and classifies later recordings."""

from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import pandas as pd
from msgspec import Meta

from zfd.clustering import methods
from zfd.clustering.features import Features
from zfd.core.errors import ZfdError
from zfd.core.files import read_versioned

FILE = "clustering.json"
FORMAT_VERSION = 1
MAX_K = 100

Value = Annotated[float, Meta(ge=-1e6, le=1e6)]
Centre = Annotated[list[Value], Meta(min_length=methods.LENGTH, max_length=methods.LENGTH)]


class Fit(msgspec.Struct, frozen=True):
    """One method's centres, the largest cluster's first."""

    method: methods.Method
    centres: Annotated[list[Centre], Meta(min_length=2, max_length=MAX_K)]
    farthest: float
    """The greatest distance of a fitted row from its centre."""


class Clustering(msgspec.Struct, frozen=True):
    """The features' names in their order, and a fit for each method."""

    format_version: int
    features: list[str]
    fits: Annotated[list[Fit], Meta(min_length=1, max_length=len(methods.TITLES))]


def read_clustering(path: Path) -> Clustering:
    """Read the folder that `zfd cluster` wrote, or the file in it."""
    path = path if path.is_file() else path / FILE
    clustering = read_versioned(path, "clustering", FORMAT_VERSION, Clustering)
    if len(set(clustering.features)) < len(clustering.features):
        raise ZfdError(f"{path} is damaged: it names a feature twice")
    return clustering


def classify(fit: Fit, features: Features) -> pd.DataFrame:
    """Return each usable row's cluster, from 1, its distance, and whether it is unlike any."""
    rows = methods.resampled(methods.scaled(features.values.to_numpy()))
    distances = methods.distances(fit.method, rows, np.array(fit.centres))
    nearest = distances.min(axis=1)
    columns = {
        "cluster": pd.array(distances.argmin(axis=1) + 1, "Int64"),
        "distance": nearest,
        "unusual": pd.array(nearest > fit.farthest + 1e-9, "boolean"),
    }
    return pd.DataFrame(columns, features.values.index)
