// Leaves for a table of squares: the cells cost two norms less twice a dot product. Follows tile_vector.cl.
//
// A byte x = 16h + l holds two of a candidate's levels, and the request's are H and L. Rather than unpack x, use
//     16 (hH + lL) = xH + l (16L - H + 15) - 15 l,
// whose factors fit in bytes, and whose last term the host has folded into the candidate's norm. So Leaf::norms is
// 8 x the sum of squared levels + 15 x the sum of the l, and what comes out is 8 x the distance, modulo 65,536. That
// wraps only for glyphs that differ in most of their ink, and wrapping can only lower a bound.
//
// A lane of a vector holds STEP bytes of one record, and for each STEP bytes of the records a leaf has two vectors.
// With 2 (vpmaddubsw, 256 bits) they are the first and second half of the columns; with 4 (vpdpbusd, 512 bits), the
// even and the odd ones. LANES is 32 in both, since the sieve skips more with small leaves.

typedef uchar Factors __attribute__((ext_vector_type(16 * STEP)));
typedef uint Quads __attribute__((ext_vector_type(4 * STEP)));

#if STEP == 4
typedef Quads Products;

// `left` is taken as unsigned bytes, `right` as signed ones.
INLINE Products AddProducts(Products sums, Factors left, Factors right) {
#if NATIVE
  // PoCL does not enable VNNI even where the processor has it, so there is no builtin; the host has checked CPUID.
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(left), "v"(right));
#else
  for (uint shift = 0; shift < 32; shift += 8) {
    sums += (AS(Quads, left) >> shift & 255) * (AS(Quads, right) >> shift & 255);
  }
#endif
  return sums;
}

INLINE void Spread(Pairs bytes, uint* steps) { *(Pairs*)steps = bytes; }

INLINE Bounds InColumns(Products even, Products odd) {
  const Products both = (even & 0xFFFF) | odd << 16;
  return (Bounds){AS(Words, both.lo), AS(Words, both.hi)};
}
#else
typedef Words Products;

INLINE Products AddProducts(Products sums, Factors left, Factors right) {
  return sums + AS(Words, __builtin_ia32_pmaddubsw256(AS(Signed32, left), AS(Signed32, right)));
}

// Twice over, since a broadcast of 32 bits is a mere load.
INLINE void Spread(Pairs bytes, uint* steps) {
  const Words words = AS(Words, bytes);
  ((Pairs*)steps)[0] = AS(Pairs, words.s0011223344556677);
  ((Pairs*)steps)[1] = AS(Pairs, words.s8899aabbccddeeff);
}

INLINE Bounds InColumns(Products first, Products second) { return (Bounds){first, second}; }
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
  Products products[TILE_REQUESTS][2][2] = {0};  // vpdpbusd is slow to give its sum, so it gets two a vector
#pragma unroll 8
  for (uint step = 0; step < 32 / STEP; ++step) {
#pragma unroll
    for (uint part = 0; part < 2; ++part) {
      const Factors pairs = ((global const Factors*)leaf->cells)[2 * step + part];
#pragma unroll
      for (uint r = 0; r < count; ++r) {
        Products* sums = products[r][part];
        sums[0] = AddProducts(sums[0], pairs, AS(Factors, (Quads)queries[r].factors[0][step]));
        sums[STEP / 4] =
            AddProducts(sums[STEP / 4], AS(Factors, (Quads)queries[r].factors[1][step]), pairs & (uchar)15);
      }
    }
  }
  global const Words* norms = (global const Words*)leaf->norms;
#pragma unroll
  for (uint r = 0; r < count; ++r) {
    const Bounds sums = InColumns(products[r][0][0] + products[r][0][1], products[r][1][0] + products[r][1][1]);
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
