// Leaves for any cell table: a request's level picks a row of the table, and one shuffle scores a cell of every
// candidate in the leaf. Follows tile_vector.cl.

INLINE void Prime(Query* query) {}

INLINE void BoundLeaf(global const Costs* costs, global const Leaf* leaf, const Query* queries, const uint count,
                      Bounds* bounds) {
#pragma unroll
  for (uint r = 0; r < count; ++r) bounds[r] = (Bounds){0, 0};
#pragma unroll 2
  for (uint first = 0; first < 32; first += GROUP_PAIRS) {
    Bytes groups[TILE_REQUESTS] = {0};
#pragma unroll 4
    for (uint pair = first; pair < first + GROUP_PAIRS; ++pair) {
      const Bytes levels = Row(leaf->cells[pair]);
#pragma unroll
      for (uint r = 0; r < count; ++r) {
        groups[r] =
            ADD_SAT(groups[r], ADD_SAT(LookUp(costs->rows[0] + queries[r].rows.bytes[pair], HighHalves(levels)),
                                       LookUp(costs->rows[0] + queries[r].rows.bytes[32 + pair], LowHalves(levels))));
      }
    }
#pragma unroll
    for (uint r = 0; r < count; ++r) Widen(&bounds[r], groups[r]);
  }
#pragma unroll
  for (uint r = 0; r < count; ++r) {
    bounds[r] = Finish(costs, &leaf->traits, &queries[r], Scale(Untangle(bounds[r]), costs->cell_unit));
  }
}
