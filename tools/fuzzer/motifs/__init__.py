"""The computations that a kernel is made of. A motif is a function that appends statements to a Builder.

To add one, write the function and give it a weight in its module's MOTIFS.
"""

from collections.abc import Callable

from ..builder import Builder
from . import (affine, algebra, chains, irregular, lanes, nearly_affine, picked, programs, sparse, spellings, stencils,
               waves, whole, windows)

MOTIFS: dict[Callable[[Builder], None], int] = {
    motif: weight
    for module in (affine, algebra, chains, irregular, lanes, nearly_affine, picked, programs, sparse, spellings,
                   stencils, waves, whole, windows)
    for motif, weight in module.MOTIFS.items()
}
