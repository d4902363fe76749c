"""The option that gives a layout its scale."""

from typing import Annotated

from zfd.cli.options import number_option

MAX_WIDTH_CM = 100_000

WidthCm = Annotated[
    float | None,
    number_option("The real width of the tank, or of one well, for results in cm.", MAX_WIDTH_CM),
]
