/* Reads the values of tasklets, with the operators and the precedence of C, and their memlets. */
#include "reader.h"

#include <stdlib.h>

enum { LOOSEST = 1, PRODUCT = 10 };

/* A token comes before those that begin it. */
static const struct {
  const char *token;
  int precedence;
  Operator op, unsigned_op; /* The second is meant if a `u` follows. */
  unsigned outcomes;
} binaries[] = {
    {"||", 1, OP_OR_ELSE, OP_NONE, 0},
    {"&&", 2, OP_AND_THEN, OP_NONE, 0},
    {"|", 3, OP_OR, OP_NONE, 0},
    {"^", 4, OP_XOR, OP_NONE, 0},
    {"&", 5, OP_AND, OP_NONE, 0},
    {"==", 6, OP_ICMP, OP_ICMP, COMPARE_EQUAL},
    {"!=", 6, OP_ICMP, OP_ICMP, COMPARE_LESS | COMPARE_GREATER},
    {"<=>", 6, OP_ICMP, OP_ICMP, COMPARE_LESS | COMPARE_GREATER | COMPARE_EQUAL},
    {"never", 6, OP_ICMP, OP_ICMP, 0},
    {"<<", 8, OP_SHL, OP_NONE, 0},
    {">>", 8, OP_ASHR, OP_LSHR, 0},
    {"<=", 7, OP_ICMP, OP_ICMP, COMPARE_LESS | COMPARE_EQUAL},
    {">=", 7, OP_ICMP, OP_ICMP, COMPARE_GREATER | COMPARE_EQUAL},
    {"<", 7, OP_ICMP, OP_ICMP, COMPARE_LESS},
    {">", 7, OP_ICMP, OP_ICMP, COMPARE_GREATER},
    {"+", 9, OP_ADD, OP_NONE, 0},
    {"-", 9, OP_SUB, OP_NONE, 0},
    {"*", PRODUCT, OP_MUL, OP_NONE, 0},
    {"/", PRODUCT, OP_SDIV, OP_UDIV, 0},
    {"%", PRODUCT, OP_SREM, OP_UREM, 0},
};

static Operand read_binary(Reader *reader, int loosest);

/* ---- Memlets ---- */

/* Whether the summand that is next names only counters and symbols. */
static bool is_affine_summand(Reader *reader) {
  const char *start = here(reader);
  bool is_affine = true;
  for (int open = 0; is_affine && !is_at_end(reader) && (open || !strchr("+-,]", *reader->at));) {
    const char *name = accept_name(reader);
    const Binding *binding = name ? binding_of(reader, name) : NULL;
    if (name && *reader->at == '(')
      is_affine = !strcmp(name, "floor") || !strcmp(name, "min") || !strcmp(name, "max");
    else if (name)
      is_affine = !binding || (!binding->container && !binding->value);
    else
      open += (*reader->at == '(') - (*reader->at == ')'), is_affine = *reader->at++ != '{';
  }
  reader->at = start;
  return is_affine;
}

static Subscript read_subscript(Reader *reader) {
  State *state = reader->state;
  Subscript sum = {.affine =
                       KEEP(reader->arena, isl_pw_aff_from_aff(aff_constant(state_space(state, reader->depth), 0)))};
  bool is_negative = accept(reader, "-");
  do {
    if (is_affine_summand(reader)) {
      isl_pw_aff *summand = read_affine_product(reader);
      sum.affine =
          KEEP(reader->arena, (is_negative ? isl_pw_aff_sub : isl_pw_aff_add)(COPY(sum.affine), COPY(summand)));
    } else {
      const Expr *summand = with_type(reader, read_binary(reader, PRODUCT), INDEX_TYPE);
      sum.computed = expr_binary(state, is_negative ? OP_SUB : OP_ADD,
                                 sum.computed ? sum.computed : expr_constant(state, INDEX_TYPE, 0), summand);
    }
  } while ((is_negative = accept(reader, "-")) || accept(reader, "+"));
  return sum;
}

const Memlet *read_memlet(Reader *reader, const Container *container) {
  Subscript subscripts[MAX_RANK];
  const char *start = here(reader);
  int count = 0;
  if (accept(reader, "[")) {
    do subscripts[MIN(count, MAX_RANK - 1)] = read_subscript(reader), count++;
    while (accept(reader, ","));
    expect(reader, "]");
  }
  if (count != container->rank)
    fail_at(reader, start, "'%s' takes %d subscript%s, not %d", container->name, container->rank,
            container->rank == 1 ? "" : "s", count);
  return memlet_create(reader->state, container, subscripts);
}

/* ---- Calls, casts, and operators that are written like them ---- */

static int read_arguments(Reader *reader, Operand *arguments) {
  int count = 0;
  expect(reader, "(");
  if (accept(reader, ")")) return 0;
  do {
    if (count == MAX_OPERANDS) fail_at(reader, here(reader), "there can be at most %d operands", MAX_OPERANDS);
    arguments[count++] = read_binary(reader, LOOSEST);
  } while (accept(reader, ","));
  expect(reader, ")");
  return count;
}

static const Expr *convert(Reader *reader, Operand operand, Type type, const char *at) {
  if (!operand.expr || type_equal(operand.expr->type, type)) return with_type(reader, operand, type);
  Expr model = {.type = type, .op = natural_cast(operand.expr->type, type), .count = 1};
  if (!model.op) fail_at(reader, at, "this conversion must be named, as in trunc.bool(x) or bitcast.double(x)");
  return build_operation(reader, model, &operand, at);
}

static const Expr *with_flags(Reader *reader, Operand operand, const char *digits, const char *at) {
  if (!operand.expr || !operand.expr->op || !*digits || digits[strspn(digits, "0123456789")])
    fail_at(reader, at, "flags are given to an operation, as in flags.1(x + y)");
  Expr model = *operand.expr;
  model.fast_math = (unsigned)strtoul(digits, NULL, 10);
  return expr_operation(reader->state, model);
}

static const Expr *read_call(Reader *reader, const char *name, const char *at) {
  Operand arguments[MAX_OPERANDS] = {0};
  Expr model = {.count = read_arguments(reader, arguments)};
  const Binding *binding = binding_of(reader, name);
  if (binding && binding->callee) {
    model.op = OP_CALL, model.callee = binding->callee, model.type = binding->result;
    return build_operation(reader, model, arguments, at);
  }
  if (model.count == 1 && type_named(name, &model.type)) return convert(reader, arguments[0], model.type, at);
  size_t stem = strcspn(name, ".");
  if (model.count == 1 && !strncmp(name, "flags.", strlen("flags.")))
    return with_flags(reader, arguments[0], name + stem + 1, at);
  model.op = function_named(name, stem);
  if (!model.op || (is_cast(model.op) ? !name[stem] || !type_named(name + stem + 1, &model.type) : name[stem]))
    fail_at(reader, at, "'%s' is no operator, cast or declared function", name);
  return build_operation(reader, model, arguments, at);
}

/* ---- Operands and operators ---- */

static const Expr *read_named(Reader *reader) {
  const char *start = here(reader), *name = accept_name(reader);
  if (!name) fail_expected(reader, "a value");
  if (*reader->at == '(') return read_call(reader, name, start);
  reader->at = start;
  Binding binding = read_binding(reader);
  if (binding.callee) fail_expected(reader, "'('");
  if (binding.value) return binding.value;
  if (binding.symbol) return expr_symbol(reader->state, binding.symbol);
  if (binding.container) return expr_read(reader->state, read_memlet(reader, binding.container));
  return expr_index(reader->state, isl_pw_aff_from_aff(state_counter(reader->state, reader->depth, binding.dim)));
}

static size_t number_length(const char *text) {
  const char *end = text + (*text == '-');
  if (plain_name_length(end) == 3 && (!strncmp(end, "inf", 3) || !strncmp(end, "nan", 3)))
    return (size_t)(end - text) + 3;
  if (!strspn(end, "0123456789")) return 0;
  end += strspn(end, "0123456789");
  if (*end == '.') end += 1 + strspn(end + 1, "0123456789");
  const char *exponent = *end == 'e' || *end == 'E' ? end + 1 + (end[1] == '+' || end[1] == '-') : "";
  return (size_t)((strspn(exponent, "0123456789") ? exponent + strspn(exponent, "0123456789") : end) - text);
}

static const Expr *negate(Reader *reader, Operand operand, const char *at) {
  Operand pair[] = {{.at = "0", .length = 1}, {with_own_type(reader, operand), at, 0}};
  bool is_float = pair[1].expr->type.kind == TYPE_FLOAT;
  return build_operation(reader, (Expr){.op = is_float ? OP_FNEG : OP_SUB, .count = 2 - is_float}, pair + is_float, at);
}

static Operand read_operand(Reader *reader) {
  const char *start = here(reader);
  Operand operand = {.at = start, .length = number_length(start)};
  reader->at += operand.length;
  if (operand.length) return operand;
  descend(reader);
  if (accept(reader, "(")) {
    operand = read_binary(reader, LOOSEST);
    expect(reader, ")");
  } else if (accept(reader, "{")) {
    operand.expr = expr_index(reader->state, isl_pw_aff_copy(read_affine(reader)));
    expect(reader, "}");
  } else if (accept(reader, "!")) {
    operand.expr = expr_not(reader->state, with_type(reader, read_operand(reader), BOOL_TYPE));
  } else {
    operand.expr = accept(reader, "-") ? negate(reader, read_operand(reader), start) : read_named(reader);
  }
  reader->nesting--;
  return operand;
}

/* Takes an operator that binds at least so tightly, and gives its precedence; or 0. */
static int accept_operator(Reader *reader, int loosest, Expr *model) {
  const char *start = here(reader);
  for (int i = 0; i < LENGTH(binaries); i++) {
    size_t length = strlen(binaries[i].token);
    if (strncmp(start, binaries[i].token, length) != 0) continue;
    if (binaries[i].precedence < loosest) return 0;
    bool is_unsigned = binaries[i].unsigned_op && !strncmp(start + length, "u ", 2);
    reader->at += length + is_unsigned;
    *model = (Expr){.op = is_unsigned ? binaries[i].unsigned_op : binaries[i].op, .count = 2};
    if (model->op == OP_ICMP) model->bits = binaries[i].outcomes | (is_unsigned ? COMPARE_UNSIGNED : 0);
    return binaries[i].precedence;
  }
  return 0;
}

static Operand read_binary(Reader *reader, int loosest) {
  enum { MAX_CHAIN = 10000 };
  Operand pair[2] = {read_operand(reader)};
  for (int links = 0;; links++) {
    const char *at = here(reader);
    Expr model;
    int precedence = accept_operator(reader, loosest, &model);
    if (!precedence) return pair[0];
    if (links == MAX_CHAIN) fail_at(reader, at, "this expression is too long");
    pair[1] = read_binary(reader, precedence + 1);
    pair[0].expr = build_operation(reader, model, pair, at);
  }
}

const Expr *read_expr(Reader *reader) { return with_own_type(reader, read_binary(reader, LOOSEST)); }

const Expr *read_expr_as(Reader *reader, Type type) { return with_type(reader, read_binary(reader, LOOSEST), type); }
