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
        groups[r] = ADD_SAT(
            groups[r],
            ADD_SAT(LookUp(costs->rows[queries[r].far][0] + queries[r].rows.bytes[pair], HighHalves(levels)),
                    LookUp(costs->rows[queries[r].far][0] + queries[r].rows.bytes[32 + pair], LowHalves(levels))));
      }
    }
#pragma unroll
    for (uint r = 0; r < count; ++r) Widen(&bounds[r], groups[r]);
  }
#pragma unroll
  for (uint r = 0; r < count; ++r) {
    bounds[r] = Finish(costs, &leaf->traits, &queries[r], queries[r].far,
                       Scale(Untangle(bounds[r]), costs->cell_units[queries[r].far]));
  }
}

INLINE uint ScoreCells(global const Costs* costs, const Query* query, global const Record* candidate) {
  const Pairs pairs = *(global const Pairs*)candidate->cells;
  const Pairs* rows = (const Pairs*)query->rows.bytes;
  const Pairs places[2] = {rows[0] | pairs >> (uchar)4, rows[1] | (pairs & (uchar)15)};
  // Reading the bytes back from memory is much quicker than taking them out of the vectors.
  const volatile uchar* place = (const volatile uchar*)places;
  uint scores[2] = {0, 0};
#pragma unroll 1
  for (uint first = 0; first < 64; first += 8) {
#pragma unroll
    for (uint cell = first; cell < first + 8; ++cell) scores[cell % 2] += costs->cell[place[cell]];
  }
  return scores[0] + scores[1];
}
