// Leaves for a table of squares: the cells cost two norms less twice a dot product, and one vpdpbusd multiplies four
// cells of sixteen candidates. Follows tile_vector.cl, with LANES = 64.
//
// Here a leaf's cells are 8 x 4 vectors. Vector [quad][v] holds, in each 32-bit lane j, bytes 4 x quad to 4 x quad + 3
// of the record in column 32 x (v / 2) + 2 x j + v % 2.

// vpdpbusd takes its first factor as unsigned bytes and its second as signed ones.
INLINE Longs AddProducts(Longs sums, uint four_rows, Bytes levels) {
  const Longs factors = (Longs)four_rows;
#if NATIVE
  // PoCL does not enable VNNI even where the processor has it, so there is no builtin; the host has checked CPUID.
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(factors), "v"(levels));
#else
  for (uint shift = 0; shift < 32; shift += 8) sums += (AS(Longs, levels) >> shift & 255) * (factors >> shift & 255);
#endif
  return sums;
}

INLINE void Prime(Query* query) {
  uint norm = 0;
  for (uint cell = 0; cell < 64; ++cell) norm += (query->rows.bytes[cell] / 16) * (query->rows.bytes[cell] / 16);
  query->norm = norm;
}

INLINE void BoundLeaf(global const Costs* costs, global const Leaf* leaf, const Query* queries, const uint count,
                      Bounds* bounds) {
  Longs products[TILE_REQUESTS][4] = {0};
#pragma unroll 2
  for (uint quad = 0; quad < 8; ++quad) {
#pragma unroll
    for (uint v = 0; v < 4; ++v) {
      const Bytes levels = Row(leaf->cells[4 * quad + v]);
#pragma unroll
      for (uint r = 0; r < count; ++r) {
        products[r][v] = AddProducts(products[r][v], queries[r].rows.quads[quad], HighHalves(levels));
        products[r][v] = AddProducts(products[r][v], queries[r].rows.quads[8 + quad], LowHalves(levels));
      }
    }
  }
  global const Words* norms = (global const Words*)leaf->norms;
#pragma unroll
  for (uint r = 0; r < count; ++r) {
    // The request's levels are times 16, so an eighth of a sum is twice the product: at most 28,800.
    const Bounds twice = {AS(Words, products[r][0] >> 3 | products[r][1] << 13),
                          AS(Words, products[r][2] >> 3 | products[r][3] << 13)};
    const Bounds squares = {norms[0] + queries[r].norm - twice.first, norms[1] + queries[r].norm - twice.second};
    bounds[r] = Finish(costs, &leaf->traits, &queries[r], Scale(squares, costs->square_weight));
  }
}
