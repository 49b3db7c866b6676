/* The fields that passes look at, and that the text form gives in parentheses. A new one takes a line here. */
#include "form.h"

enum { MANY = 1 << 24, MAX_LANES = 1024 };

#define FLAG(Type, field, word) {word, TRAIT_FLAG, offsetof(Type, field), 0}
#define COUNT(Type, field, word, most) {word, TRAIT_COUNT, offsetof(Type, field), most}

const State PLAIN_STATE = {.first_loop = 1, .may_use_heap = true, .may_use_stack = true};

const Trait STATE_TRAITS[] = {
    COUNT(State, first_loop, "region", MANY),
    FLAG(State, is_alone, "alone"),
    FLAG(State, is_in_nest, "in nest"),
    FLAG(State, is_reused, "reused"),
    FLAG(State, may_use_heap, "no heap"),
    FLAG(State, may_use_stack, "no stack"),
    {0},
};

const Trait CONTAINER_TRAITS[] = {
    FLAG(Container, is_value, "value"),
    FLAG(Container, is_panel, "panel"),
    FLAG(Container, is_table, "table"),
    FLAG(Container, is_sieve, "sieve"),
    FLAG(Container, is_expanded, "expanded"),
    COUNT(Container, source_rank, "source rank", MAX_RANK),
    {"bytes", TRAIT_POLY, offsetof(Container, original), 0},
    FLAG(Container, was_allocated, "allocated"),
    FLAG(Container, was_in_loop, "in loop"),
    COUNT(Container, private_depth, "private", MAX_DEPTH),
    FLAG(Container, is_per_thread, "per thread"),
    FLAG(Container, is_unobserved, "unobserved"),
    {0},
};

const Callee PLAIN_CALLEE = {.cost = 30, .is_portable = true};

const char *const ERRNO_WORDS[] = {
    [ERRNO_NONE] = "none", [ERRNO_DOMAIN] = "domain", [ERRNO_RANGE] = "range", [ERRNO_ANY] = "any"};

const Trait CALLEE_TRAITS[] = {
    {"errno", TRAIT_ERRNO, offsetof(Callee, errno_effect), 0},
    COUNT(Callee, cost, "cost", MANY),
    FLAG(Callee, is_widenable, "widenable"),
    FLAG(Callee, is_square_root, "square root"),
    FLAG(Callee, is_portable, "bound to thread"),
    {0},
};

const Trait LOOP_TRAITS[] = {
    COUNT(Scope, lanes, "lanes", MAX_LANES),
    COUNT(Scope, width, "width", MAX_LANES),
    {"trips", TRAIT_REAL, offsetof(Scope, trips), 0},
    FLAG(Scope, hints.unrolls, "unroll hint"),
    FLAG(Scope, hints.vectorizes, "vector hint"),
    FLAG(Scope, hints.has_guessed_bound, "guessed"),
    FLAG(Scope, hints.may_grow, "appends"),
    FLAG(Scope, hints.is_strided, "strided"),
    FLAG(Scope, has_conditions, "conditions"),
    FLAG(Scope, follows_outer, "follows"),
    COUNT(Scope, divisions, "divisions", MANY),
    COUNT(Scope, wraps, "wraps", MANY),
    FLAG(Scope, is_settled, "settled"),
    FLAG(Scope, is_screened, "screened"),
    FLAG(Scope, is_sifted, "sifted"),
    FLAG(Scope, is_flat, "flat"),
    {0},
};

const Trait TASKLET_TRAITS[] = {FLAG(Tasklet, is_border, "border"), {0}};

int picking_dims(const Container *container) {
  return container->rows ? container->rows->rank : container->base_count > 1;
}

const Poly *dense_stride(Arena *arena, const Container *container, int dim) {
  const Poly *stride = poly_constant(arena, dim < picking_dims(container) ? 0 : type_bytes(container->type));
  for (int d = dim + 1; d < container->rank && dim >= picking_dims(container); d++)
    stride = poly_mul(arena, stride, container->extent[d]);
  return stride;
}
