// Leaves for a table of squares: the cells cost two norms less twice a dot product. Follows tile_vector.cl.
//
// A byte x = 16h + l holds two of a candidate's levels, and the request's are H and L. Rather than unpack x, use
//     16 (hH + lL) = xH + l (16L - H + 15) - 15 l,
// whose factors fit in bytes, and whose last term the host has folded into the candidate's norm. So Leaf::norms is
// 8 x the sum of squared levels + 15 x the sum of the l, and what comes out is 8 x the distance, modulo 65,536. That
// wraps only for glyphs that differ in most of their ink, and wrapping can only lower a bound.
//
// A lane of a vector holds STEP bytes of one record: 4 with vpdpbusd (LANES = 64), 2 with vpmaddubsw (LANES = 32).
// For each STEP bytes of the records a leaf has STEP vectors. With 2, they are the first and second half of the
// columns; with 4, the even and odd columns of the first half, then those of the second.

#if LANES == 64
#define STEP 4
typedef Longs Products;

// `left` is taken as unsigned bytes, `right` as signed ones.
INLINE Products AddProducts(Products sums, Bytes left, Bytes right) {
#if NATIVE
  // PoCL does not enable VNNI even where the processor has it, so there is no builtin; the host has checked CPUID.
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(left), "v"(right));
#else
  for (uint shift = 0; shift < 32; shift += 8) {
    sums += (AS(Longs, left) >> shift & 255) * (AS(Longs, right) >> shift & 255);
  }
#endif
  return sums;
}

INLINE void Spread(Pairs bytes, uint* steps) { *(Pairs*)steps = bytes; }

INLINE Bounds InColumns(const Products* sums) {
  return (Bounds){AS(Words, (sums[0] & 0xFFFF) | sums[1] << 16), AS(Words, (sums[2] & 0xFFFF) | sums[3] << 16)};
}
#else
#define STEP 2
typedef Words Products;

INLINE Products AddProducts(Products sums, Bytes left, Bytes right) {
  return sums + AS(Words, __builtin_ia32_pmaddubsw256(AS(Signed32, left), AS(Signed32, right)));
}

// Twice over, since a broadcast of 32 bits is a mere load.
INLINE void Spread(Pairs bytes, uint* steps) {
  const Words words = AS(Words, bytes);
  ((Pairs*)steps)[0] = AS(Pairs, words.s0011223344556677);
  ((Pairs*)steps)[1] = AS(Pairs, words.s8899aabbccddeeff);
}

INLINE Bounds InColumns(const Products* sums) { return (Bounds){sums[0], sums[1]}; }
#endif

// The sum of the squares of 64 bytes, each from 0 to 15.
INLINE uint SumOfSquares(Signed32 first, Signed32 second) {
  return (ushort)__builtin_reduce_add(__builtin_ia32_pmaddubsw256(first, first) +
                                      __builtin_ia32_pmaddubsw256(second, second));
}

INLINE void Prime(Query* query) {
  const Pairs high = *(const Pairs*)query->rows.bytes >> (uchar)4;
  const Pairs low_rows = *(const Pairs*)(query->rows.bytes + 32);
  Spread(high, query->factors[0]);
  Spread(low_rows - high + (uchar)15, query->factors[1]);
  query->norm = 8 * SumOfSquares(AS(Signed32, high), AS(Signed32, low_rows >> (uchar)4));
}

INLINE void BoundLeaf(global const Costs* costs, global const Leaf* leaf, const Query* queries, const uint count,
                      Bounds* bounds) {
  Products products[TILE_REQUESTS][STEP] = {0};
#pragma unroll 4
  for (uint step = 0; step < 32 / STEP; ++step) {
#pragma unroll
    for (uint part = 0; part < STEP; ++part) {
      const Bytes pairs = Row(leaf->cells[STEP * step + part]);
#pragma unroll
      for (uint r = 0; r < count; ++r) {
        products[r][part] = AddProducts(products[r][part], pairs, AS(Bytes, (Longs)queries[r].factors[0][step]));
        products[r][part] =
            AddProducts(products[r][part], AS(Bytes, (Longs)queries[r].factors[1][step]), LowHalves(pairs));
      }
    }
  }
  global const Words* norms = (global const Words*)leaf->norms;
#pragma unroll
  for (uint r = 0; r < count; ++r) {
    const Bounds sums = InColumns(products[r]);
    const Bounds squares = {(norms[0] + queries[r].norm - sums.first) >> 3,
                            (norms[1] + queries[r].norm - sums.second) >> 3};
    bounds[r] = Finish(costs, &leaf->traits, &queries[r], queries[r].far, Scale(squares, costs->square_weight));
  }
}

INLINE uint ScoreCells(global const Costs* costs, const Query* query, global const Record* candidate) {
  const Pairs pairs = *(global const Pairs*)candidate->cells;
  const Pairs* rows = (const Pairs*)query->rows.bytes;
  const Signed32 first = AS(Signed32, (rows[0] >> (uchar)4) - (pairs >> (uchar)4));
  const Signed32 second = AS(Signed32, (rows[1] >> (uchar)4) - (pairs & (uchar)15));
  return costs->square_weight * SumOfSquares(__builtin_elementwise_abs(first), __builtin_elementwise_abs(second));
}
