"""A program of kernels, each of which gets its three matrices in one of the ways that Fortran has."""

from dataclasses import dataclass
from random import Random

from .statements import Matrix, Writer

SUPPORT = """module support
implicit none
integer, parameter :: wp = {kind}
type fields
real(wp), allocatable :: a(:, :), b(:, :), c(:, :)
end type
real(wp), allocatable :: ga(:, :), gb(:, :), gc(:, :), gpart(:, :)
real(wp), target :: pool(90, 90, 3)
contains
elemental real(wp) function limited(x, y)
real(wp), intent(in) :: x, y
limited = merge(x, 0.5_wp * y, x * y > 0.1_wp)
end function
pure function halved(x) result(y)
real(wp), intent(in) :: x(:, :)
real(wp) :: y(size(x, 1), size(x, 2))
y = 0.5_wp * x
end function
pure function doubled(x) result(y)
real(wp), intent(in) :: x(:, :)
real(wp), allocatable :: y(:, :)
y = min(2 * x, 1.0_wp)
end function
subroutine sweep(x)
real(wp) :: x(:), w(0:size(x))
integer :: i
w(0) = 0
do i = 1, size(x); w(i) = 0.5_wp * (w(i - 1) + x(i)); end do
x = w(1:)
end subroutine
subroutine sweep_explicit(n, x)
integer :: n, i
real(wp) :: x(n)
do i = 2, n; x(i) = 0.5_wp * (x(i - 1) + x(i)); end do
end subroutine
end module
"""

HARNESS = """contains
subroutine fill()
integer :: i
pool = reshape([(mod(37 * i + i / 7, 101) / 101.0_wp, i = 1, size(pool))], shape(pool))
end subroutine
subroutine show(kernel, trial, values)
integer :: kernel, trial, i
real(wp) :: values(:)
integer(8) :: hash
hash = 1
do i = 1, size(values)
hash = modulo(1000003 * hash + ishft(transfer(real(values(i), 8), hash), -2) / 2_8**20 &
  + iand(transfer(real(values(i), 8), hash), 4194303_8), 1099511627689_8)
end do
print *, kernel, trial, hash
end subroutine
"""

SIZES = [(0, 3), (4, 0), (1, 1), (2, 5), (3, 3), (7, 4), (19, 11), (40, 3), (37, 41)]
# Whole columns, a part of a larger array, every other element, and backwards.
VIEWS = ["1:n, 1:m", "2:n + 1, 3:m + 2", "1:2 * n:2, 1:m", "1:n, m:1:-1", "1:n, 1:2 * m:2", "n:1:-1, 1:m"]


@dataclass
class Interface:
    parameters: str
    declarations: list[str]
    names: list[str]
    call: list[str]


def interface(random: Random, name: str, low: int) -> Interface:
    views = [random.choice(VIEWS[:2] * 5 + VIEWS) for _ in range(3)]
    parts = [f"pool({view}, {i + 1})" for i, view in enumerate(views)]
    bounds, plain = f"{low}:n + ({low - 1}), {low}:m + ({low - 1})", ["a", "b", "c"]

    def call(arguments: str, shown: str) -> list[str]:
        return ["!dir$ noinline", f"call {name}(n, m, k, s{arguments})", f"call show({name[1:]}, trial, [s, {shown}])"]

    def allocated(names: list[str], arguments: str) -> list[str]:
        setup = [f"allocate({x}({bounds}), source = {part})" for x, part in zip(names, parts)]
        return [*setup, *call(arguments, ", ".join(names)), f"deallocate({', '.join(names)})"]

    passed, module, owned = "".join(f", &\n{part}" for part in parts), ["ga", "gb", "gc"], ["f%a", "f%b", "f%c"]
    # Pointers may overlap.
    aimed = [f"p{x}({low}:, {low}:) => pool({view}, {random.choice([1, i + 1, i + 1])})"
             for i, (x, view) in enumerate(zip(plain, views))]
    return random.choice([
        Interface(", a, b, c", [f"real(wp), dimension({low}:, {low}:) :: a, b, c"], plain, call(passed, "pool")),
        Interface(", a, b, c", [f"real(wp), dimension({low}:, {low}:) :: a, b, c"], plain, call(passed, "pool")),
        Interface(", a, b, c", [f"real(wp), dimension({bounds}) :: a, b, c"], plain, call(passed, "pool")),
        Interface(", a, b, c", ["real(wp), pointer, dimension(:, :) :: a, b, c"], plain,
                  aimed + call(", pa, pb, pc", "pool")),
        Interface(", a, b, c", ["real(wp), allocatable, dimension(:, :) :: a, b, c"], plain,
                  allocated(module, ", ga, gb, gc")),
        Interface("", [], module, allocated(module, "")),
        Interface(", f", ["type(fields) :: f"], owned, allocated(owned, ", f")),
    ])


def temporary(random: Random, name: str, writer: Writer) -> tuple[str, list[str]]:
    """Declares and defines one more matrix."""
    like, low = writer.any().name, random.choice([1, 1, 0])
    bounds, matrix = f"{low}:n + ({low - 1}), {low}:m + ({low - 1})", Matrix(name, (str(low), str(low)))
    inherited = Matrix(name, (f"lbound({name}, 1)", f"lbound({name}, 2)"))
    allocatable = f"real(wp), allocatable :: {name}(:, :)"
    ways: list[tuple[str, list[str], Matrix]] = [
        (f"real(wp) :: {name}({bounds})", [], matrix),
        (f"real(wp) :: {name}(size({like}, 1), size({like}, 2))", [], Matrix(name, ("1", "1"))),
        (allocatable, [], inherited),
        (allocatable, [], inherited),
        (f"real(wp), allocatable, save :: {name}(:, :)", [], inherited),
        (f"real(wp), allocatable, save :: {name}(:, :)",
         [f"if (allocated({name})) deallocate({name})", f"allocate({name}({bounds}))"], matrix),
        (allocatable, [f"allocate({name}({bounds}))"], matrix),
        (allocatable, [f"allocate({name}({bounds}), stat = status)", "if (status /= 0) stop 1"], matrix),
        (allocatable, [f"allocate({name}, {random.choice(['mold', 'source'])} = {like})"], inherited),
    ]
    declaration, setup, matrix = ways[2] if like in ("t", "u") else random.choice(ways)
    lines = setup + writer.assignment(matrix)
    writer.defined.append(matrix)
    return declaration, lines


def kernel(random: Random, name: str) -> tuple[list[str], list[str]]:
    """The subroutine, and the lines that call it."""
    low = random.choice([1, 1, 1, 0, -2])
    way = interface(random, name, low)
    writer = Writer(random, [Matrix(x, (str(low), str(low))) for x in way.names])
    declarations, body = list(way.declarations), []
    for local in "tuv"[:random.randint(0, 3)]:
        declaration, lines = temporary(random, local, writer)
        declarations.append(declaration)
        body += lines + (writer.update() if random.random() < 0.3 else [])
    body += writer.assignment(writer.defined[2]) if random.random() < 0.6 else []
    for _ in range(random.randint(1, 2)):
        body += writer.update()
    head = [f"subroutine {name}(n, m, k, s{way.parameters})", "integer, intent(in) :: n, m, k", "real(wp) :: s",
            "integer :: i, j, step, time, status", "real(wp), allocatable :: part(:, :), other(:, :)"]
    return [*head, *declarations, *body, "end subroutine"], ["call fill()", "s = 0", *way.call]


def make_program(seed: int, kernels: int) -> tuple[str, str]:
    """The file that Sluice sees, and the main program."""
    random = Random(seed)
    parts = [kernel(random, f"k{i}") for i in range(kernels)]
    module = ["module kernels", "use support", "implicit none", "contains",
              *(line for routine, _ in parts for line in routine), "end module"]
    sizes = ", ".join(str(extent) for size in SIZES for extent in size)
    main = ["program main", "use kernels", "implicit none", f"integer :: sizes(2, {len(SIZES)}), n, m, k, trial",
            "real(wp) :: s", "real(wp), pointer, dimension(:, :) :: pa, pb, pc", "type(fields) :: f",
            f"sizes = reshape([{sizes}], shape(sizes))",
            "do trial = 1, 2 * size(sizes, 2)", "n = sizes(1, (trial + 1) / 2); m = sizes(2, (trial + 1) / 2)",
            "k = mod(trial, 3)", *(line for _, call in parts for line in call), "end do", HARNESS + "end program"]
    return SUPPORT.format(kind=random.choice([4, 8, 8])) + "\n".join(module) + "\n", "\n".join(main) + "\n"
