/* Finds the entries of a table of rows that the original loads whatever its data is, although each single load stands
 * under a condition:
 *
 *   if (a[i][j] > 0) b[i][j] = 1; else b[i][j] = 0;
 *
 * The guard walks the table, so it needs those entries to be there. */
#include "../lifter.h"

static bool is_loaded_in(const Block *block, const Reference *wanted, ReferenceList references) {
  EACH(other, references)
    if (other->place.block->block == block && LLVMIsALoadInst(other->instruction) &&
        type_equal(other->type, wanted->type) && bases_equal(other->base, wanted->base) &&
        poly_equal(other->offset, wanted->offset))
      return true;
  return false;
}

/* Whether no way from the block ends its iteration without such a load. */
static bool always_loads(Lifter *lifter, const Block *from, const Reference *wanted, ReferenceList references,
                         Table *seen) {
  const Loop *level = wanted->place.block->loop->loop;
  if (!table_add(lifter->arena, seen, from) || (from->loop == level && is_loaded_in(from, wanted, references)))
    return true;
  EdgeList edges = member_exits(lifter->arena, level, from);
  EACH(edge, edges) {
    const Block *next = member_of(level, edge->to);
    if (!edge->is_cold &&
        (!next || next->order <= from->order || !always_loads(lifter, next, wanted, references, seen)))
      return false;
  }
  return edges.count > 0;
}

/* A block in each instance of which the entry is loaded, by this load or by another; or null. */
static BlockModel *sure_block(Lifter *lifter, const Reference *load, ReferenceList references) {
  BlockModel *block = load->place.block;
  if (block_always_runs(block)) return block;
  while (block && block->loop == load->place.block->loop && !block_always_runs(block))
    block = block->dominator ? block_model(lifter, block->dominator) : NULL;
  bool is_sure = block && block->loop == load->place.block->loop && block->loop->loop &&
                 poly_is_affine(lifter, load->offset) &&
                 always_loads(lifter, block->block, load, references, &(Table){0});
  return is_sure ? block : NULL;
}

static __isl_give isl_set *offsets_in(Lifter *lifter, const Reference *load, BlockModel *block) {
  isl_map *offsets = isl_map_from_pw_aff(poly_function(lifter, load->offset, block->loop->depth));
  return isl_set_apply(COPY(block_domain(lifter, block)), offsets);
}

bool is_sure_entry(Lifter *lifter, const Reference *load, ReferenceList references) {
  if (sure_block(lifter, load, references)) return true;
  if (load->base->row || load->base->count > 1 || !poly_is_affine(lifter, load->offset)) return false;
  bool is_partly_sure = false;
  isl_set *unsure = offsets_in(lifter, load, load->place.block);
  EACH(other, references) {
    bool is_alike = LLVMIsALoadInst(other->instruction) && type_equal(other->type, load->type) &&
                    bases_equal(other->base, load->base) && poly_is_affine(lifter, other->offset);
    if (!is_alike || !sure_block(lifter, other, references)) continue;
    unsure = isl_set_subtract(unsure, offsets_in(lifter, other, other->place.block));
    is_partly_sure = true;
  }
  /* A solver takes a pivot from each of its first rows, and sums over all rows, of which there are mostly more. */
  isl_set *violation = KEEP(lifter->arena, isl_set_params(unsure));
  if (set_is_empty(violation)) return true;
  if (!is_partly_sure || !is_plausible(lifter, block_domain(lifter, load->place.block), violation)) return false;
  assume_outside(lifter, COPY(violation), value_location(lifter, load->instruction), "a row may not be there");
  return true;
}
