"""Dynamic time warping and its averages. A `softness` (gamma) above 0 gives soft-DTW."""

import numpy as np
from scipy.optimize import minimize

from zfd.core.arrays import Array
from zfd.core.kernel import kernel

NEGLIGIBLE = 20.0
"""A path that costs this many softnesses more has a weight of 2e-9, and is not summed."""
MOST_STEPS, SETTLED = 30, 1e-5
MOST_SOFT_STEPS, SOFT_SETTLED = 100, 1e-3
"""An average stops where tslearn's would."""


@kernel
def warped_costs(rows: Array, others: Array, softness: float) -> Array:
    """Return the cost, a sum of squares, of warping each row onto each of the others."""
    costs = np.empty((len(rows), len(others)))
    table = _new_table(rows.shape[1])
    for row in range(len(rows)):
        for other in range(len(others)):
            costs[row, other] = _fill(table, rows[row], others[other], softness)
    return costs


def warped_average(rows: Array, centre: Array, softness: float) -> Array:
    """Move a centre until the cost of warping the rows onto it settles."""
    if softness > 0:

        def cost_and_slope(centre: Array) -> tuple[float, Array]:
            cost, sums, weights = _align(rows, centre, softness)
            return cost, 2 * (weights * centre - sums)

        options = {"maxiter": MOST_SOFT_STEPS}
        return minimize(
            cost_and_slope, centre, method="L-BFGS-B", jac=True, tol=SOFT_SETTLED, options=options
        ).x
    earlier_cost = np.inf
    for _ in range(MOST_STEPS):
        cost, sums, weights = _align(rows, centre, softness)
        centre = sums / weights
        if earlier_cost - cost < SETTLED * len(rows):
            break
        earlier_cost = cost
    return centre


@kernel
def _align(rows: Array, centre: Array, softness: float) -> tuple[float, Array, Array]:
    """Return the total cost and, for each value of the centre, the sum and count warped onto it."""
    sums, weights, cost = np.zeros(len(centre)), np.zeros(len(centre)), 0.0
    table = _new_table(len(centre))
    for row in range(len(rows)):
        cost += _fill(table, centre, rows[row], softness)
        _add_alignment(table, rows[row], softness, sums, weights)
    return cost, sums, weights


@kernel
def _new_table(length: int) -> Array:
    table = np.full((length + 1, length + 1), np.inf)
    table[0, 0] = 0
    return table


@kernel
def _fill(table: Array, a: Array, b: Array, softness: float) -> float:
    """Fill in the cost of warping each start of `a` onto each start of `b`; return the whole's."""
    for i in range(len(a)):
        cost = np.inf
        for j in range(len(b)):
            cost = (a[i] - b[j]) ** 2 + _least(table[i, j], table[i, j + 1], cost, softness)
            table[i + 1, j + 1] = cost
    return table[-1, -1]


@kernel
def _least(a: float, b: float, c: float, softness: float) -> float:
    low, high = min(a, b), max(a, b)
    least, second = min(low, c), max(low, min(high, c))
    if softness == 0 or second - least > NEGLIGIBLE * softness:
        return least
    rest, third = np.exp((least - second) / softness), max(high, c)
    if third - least <= NEGLIGIBLE * softness:
        rest += np.exp((least - third) / softness)
    return least - softness * np.log(1 + rest)


@kernel
def _add_alignment(table: Array, row: Array, softness: float, sums: Array, weights: Array) -> None:
    """Walk back through a table, adding the row's values by the chance that a path meets them."""
    chances = np.zeros((len(table), len(table)))
    chances[-1, -1] = 1
    for i in range(len(row), 0, -1):
        for j in range(len(row), 0, -1):
            chance = chances[i, j]
            if chance < 1e-9:
                continue
            sums[i - 1] += chance * row[j - 1]
            weights[i - 1] += chance
            least = _least(table[i - 1, j - 1], table[i - 1, j], table[i, j - 1], softness)
            for back_i, back_j in ((i - 1, j - 1), (i - 1, j), (i, j - 1)):
                if softness > 0:
                    chances[back_i, back_j] += chance * np.exp(
                        (least - table[back_i, back_j]) / softness
                    )
                elif table[back_i, back_j] == least:
                    chances[back_i, back_j] += chance
                    break
