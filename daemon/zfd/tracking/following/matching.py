"""The assignment of least total cost, inside Numba, where SciPy's cannot be called."""

import numpy as np

from zfd.core.arrays import Array
from zfd.core.kernel import kernel


@kernel
def cheapest_columns(costs: Array) -> Array:
    """Give each row its own column, by shortest augmenting paths. Needs rows ≤ columns."""
    rows, columns = costs.shape
    row_price, column_price = np.zeros(rows), np.zeros(columns)
    column_of, row_of = np.full(rows, -1), np.full(columns, -1)
    distance, came_from = np.zeros(columns), np.full(columns, -1)
    visit = np.full(columns, -1)
    # Most rows' cheapest column is theirs alone, and needs no search.
    for row in range(rows):
        nearest, least = 0, np.inf
        for column in range(columns):
            if costs[row, column] < least:
                nearest, least = column, costs[row, column]
        if row_of[nearest] < 0:
            row_price[row], row_of[nearest], column_of[row] = least, row, nearest
    for start in range(rows):
        if column_of[start] >= 0:
            continue
        for column in range(columns):
            distance[column] = np.inf
        row, reached, nearest = start, 0.0, 0
        while row >= 0:
            least = np.inf
            for column in range(columns):
                if visit[column] != start:
                    through = reached + costs[row, column] - row_price[row] - column_price[column]
                    if through < distance[column]:
                        distance[column], came_from[column] = through, row
                    if distance[column] < least:
                        least, nearest = distance[column], column
            visit[nearest], reached, row = start, least, row_of[nearest]
        row_price[start] += reached
        for column in range(columns):
            if visit[column] == start and row_of[column] >= 0:
                row_price[row_of[column]] += reached - distance[column]
                column_price[column] -= reached - distance[column]
        while nearest >= 0:
            row = came_from[nearest]
            row_of[nearest] = row
            column_of[row], nearest = nearest, column_of[row]
    return column_of
