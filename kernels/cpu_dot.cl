// The cells of a leaf for a table of squares: two norms less twice a dot product. cpu_shuffle.cl has the same
// functions.
//
// A vector's lane holds LANES / 16 bytes of one record. With 2 (vpmaddubsw), Leaf::cells is [16 steps][column][2].
// With 4 (vpdpbusd), it is [8 steps][even columns, then odd ones][4].

typedef VECTOR(uint, 16) Quads;

typedef struct {
  uint steps[1024 / LANES];  // Twice each level: the high halves of the record's bytes, then the low halves
} Factors;

INLINE ushort SumOfSquares(Bytes32 first, Bytes32 second) {
  return __builtin_reduce_add(__builtin_ia32_pmaddubsw256(AS(Chars32, first), AS(Chars32, first)) +
                              __builtin_ia32_pmaddubsw256(AS(Chars32, second), AS(Chars32, second)));
}

INLINE void StoreFactors(Bytes32 levels, global Bytes32* steps, uint part) {
#if LANES == 64
  steps[part] = levels + levels;
#else
  // Each pair twice over, since a broadcast of 32 bits is a mere load.
  const ushort16 pairs = AS(ushort16, levels + levels);
  steps[2 * part] = AS(Bytes32, pairs.s0011223344556677);
  steps[2 * part + 1] = AS(Bytes32, pairs.s8899aabbccddeeff);
#endif
}

// Returns the request's norm.
INLINE ushort MakeFactors(Bytes32 cells, global Factors* factors) {
  StoreFactors(cells >> (uchar)4, (global Bytes32*)factors, 0);
  StoreFactors(cells & (uchar)15, (global Bytes32*)factors, 1);
  return SumOfSquares(cells >> (uchar)4, cells & (uchar)15);
}

INLINE void UnpackLeaf(global const Leaf* leaf, Bytes64* levels) {
  for (uint row = 0; row < 16; ++row) {
    const Bytes64 pairs = ((global const Bytes64*)leaf->cells)[row];
    levels[row] = pairs >> (uchar)4;
    levels[16 + row] = pairs & (uchar)15;
  }
}

#if LANES == 64
INLINE Quads AddProducts(Quads sums, Bytes64 levels, uint factors) {
#if NATIVE
  // PoCL does not enable VNNI even where the processor has it, so there is no builtin; the host has checked CPUID.
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(levels), "v"((Quads)factors));
#else
  for (uint shift = 0; shift < 32; shift += 8) sums += (AS(Quads, levels) >> shift & 255) * (factors >> shift & 255);
#endif
  return sums;
}

INLINE void Multiply(const Bytes64* levels, global const Factors** factors, const uint count, Words* products) {
  Quads sums[TILE_REQUESTS][2] = {0};
#pragma unroll
  for (uint step = 0; step < 16; ++step) {
#pragma unroll
    for (uint r = 0; r < count; ++r) {
      sums[r][0] = AddProducts(sums[r][0], levels[2 * step], factors[r]->steps[step]);
      sums[r][1] = AddProducts(sums[r][1], levels[2 * step + 1], factors[r]->steps[step]);
    }
  }
#pragma unroll
  for (uint r = 0; r < count; ++r) products[r] = AS(Words, sums[r][0] | sums[r][1] << 16);
}
#else
INLINE ushort16 AddProducts(ushort16 sums, Bytes32 levels, uint factors) {
  sums += AS(ushort16, __builtin_ia32_pmaddubsw256(AS(Chars32, levels), AS(Chars32, (uint8)factors)));
  __asm__("" : "+x"(sums));  // Or the compiler reorders the additions, and runs out of registers
  return sums;
}

INLINE void Multiply(const Bytes64* levels, global const Factors** factors, const uint count, Words* products) {
  ushort16 sums[TILE_REQUESTS][2] = {0};
#pragma unroll 8
  for (uint step = 0; step < 32; ++step) {
#pragma unroll
    for (uint r = 0; r < count; ++r) {
      sums[r][0] = AddProducts(sums[r][0], ((const Bytes32*)levels)[2 * step], factors[r]->steps[step]);
      sums[r][1] = AddProducts(sums[r][1], ((const Bytes32*)levels)[2 * step + 1], factors[r]->steps[step]);
    }
  }
#pragma unroll
  for (uint r = 0; r < count; ++r) products[r] = JOIN(sums[r][0], sums[r][1]);
}
#endif

// For each of `count` requests, 1 or TILE_REQUESTS, a part of each column's cost: all of it, or most.
INLINE void StartCells(global const Costs* costs, global const Leaf* leaf, const Bytes64* levels,
                       global const Factors** factors, const ushort* norms, const uint count, Words* sums) {
  Multiply(levels, factors, count, sums);
#pragma unroll
  for (uint r = 0; r < count; ++r) {
    sums[r] = Scale(*(global const Words*)leaf->norms + norms[r] - sums[r], costs->square_weight);
  }
}

// Adds the rest.
INLINE Words FinishCells(global const Costs* costs, const Bytes64* levels, global const Factors* factors, Words sums) {
  return sums;
}

// The cost of the cells of one pair of records.
INLINE uint ScoreCells(global const Costs* costs, Bytes32 request, Bytes32 candidate) {
  const Chars32 first = AS(Chars32, (request >> (uchar)4) - (candidate >> (uchar)4));
  const Chars32 second = AS(Chars32, (request & (uchar)15) - (candidate & (uchar)15));
  return (uint)costs->square_weight *
         SumOfSquares(AS(Bytes32, __builtin_elementwise_abs(first)), AS(Bytes32, __builtin_elementwise_abs(second)));
}
