"""The computations, free of any spelling. In a statement, `a[y, x]` names an element."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Loop:
    """Runs from `start` up to but without `stop`. An `ordered` loop may not count down."""

    counter: str
    start: str
    stop: str
    body: tuple["Node", ...]
    ordered: bool = False


@dataclass(frozen=True)
class Stage:
    """What a programmer might put into a helper function."""

    loop: Loop


Node = Loop | Stage | str


@dataclass(frozen=True)
class Array:
    name: str
    extents: tuple[str, ...]
    role: str  # "input", "output" or "temporary"


@dataclass(frozen=True)
class Kernel:
    """`remarks` are the rewrites of which at least one gives it its speed."""

    name: str
    element: str
    sizes: tuple[tuple[str, int], ...]
    arrays: tuple[Array, ...]
    body: tuple[Node, ...]
    remarks: tuple[str, ...]
    runs: int = 6


def image(top: int, side: int, *body: Node) -> Stage:
    """A pass over the pixels that lie so far from the edges."""
    def stop(size: str, margin: int) -> str:
        return f"{size} - {margin}" if margin else size

    return Stage(Loop("y", str(top), stop("h", top), (Loop("x", str(side), stop("w", side), body),)))


def planes(**roles: str) -> tuple[Array, ...]:
    return tuple(Array(name, ("h", "w"), role) for name, role in roles.items())


def taps(element: str) -> Loop:
    return Loop("k", "0", "9", (f"sum += weight[k] * {element};",), ordered=True)


KERNELS = (
    Kernel("image_chain", "float", (("h", 1080), ("w", 1920)),
           (*planes(source="input", across="temporary", down="temporary", result="output"),
            Array("weight", ("9",), "input")),
           (image(0, 4, "float sum = 0;", taps("source[y, x + k - 4]"), "across[y, x] = sum;"),
            image(4, 4, "float sum = 0;", taps("across[y + k - 4, x]"), "down[y, x] = sum;"),
            image(4, 4, "result[y, x] = 2 * source[y, x] - down[y, x];")),
           ("Contracted",), runs=16),
    Kernel("stencil", "double", (("h", 1500), ("w", 1500), ("steps", 8)), planes(a="output", b="output"),
           (Loop("t", "0", "steps", tuple(
               image(1, 1, f"{to}[y, x] = 0.25 * ({of}[y - 1, x] + {of}[y + 1, x] + {of}[y, x - 1] + {of}[y, x + 1]);")
               for to, of in (("b", "a"), ("a", "b"))), ordered=True),),
           ("TimeTile",)),
    Kernel("product", "double", (("n", 420), ("m", 400), ("p", 380)),
           (Array("a", ("n", "p"), "input"), Array("b", ("p", "m"), "input"), Array("c", ("n", "m"), "output")),
           (Stage(Loop("i", "0", "n", (Loop("j", "0", "m", (
               "double sum = 0;", Loop("k", "0", "p", ("sum += a[i, k] * b[k, j];",), ordered=True),
               "c[i, j] = sum;")),))),),
           ("RegisterTile",), runs=16),
    Kernel("factorization", "double", (("n", 640),), (Array("a", ("n", "n"), "output"),),
           (Loop("k", "0", "n", (
               Stage(Loop("i", "k + 1", "n", ("a[i, k] /= a[k, k] + 1024;",))),
               Stage(Loop("i", "k + 1", "n", (Loop("j", "k + 1", "n", ("a[i, j] -= a[i, k] * a[k, j];",)),)))),
               ordered=True),),
           ("RegisterTile", "PivotsBlocked")),
    Kernel("column_sums", "double", (("h", 1500), ("w", 1400)),
           (*planes(a="input"), Array("squares", ("w",), "output")),
           (Stage(Loop("x", "0", "w", (
               "double sum = 0;", Loop("y", "0", "h", ("sum += a[y, x] * a[y, x];",), ordered=True),
               "squares[x] = sum;"))),),
           ("Interchanged", "RegisterTile", "Lanes"), runs=60),
    Kernel("element_chain", "double", (("h", 1000), ("w", 1200)),
           planes(a="input", b="input", scaled="temporary", shifted="temporary", result="output"),
           (image(0, 0, "scaled[y, x] = 3 * a[y, x] + b[y, x];"),
            image(0, 0, "shifted[y, x] = scaled[y, x] * scaled[y, x] - 1;"),
            image(0, 0, "result[y, x] = shifted[y, x] * b[y, x] + scaled[y, x];")),
           ("Forwarded", "Contracted"), runs=40),
)
