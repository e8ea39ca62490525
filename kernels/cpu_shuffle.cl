// The cells of a leaf for any table. A byte of the request picks two rows of costs, and one shuffle looks up both of
// its cells for many columns. cpu_dot.cl describes the functions.
//
// Leaf::cells is [32 bytes of a record][32 columns]. Each 16 columns stand in the order 0, 8, 1, 9..., so that the even
// and the odd bytes widen into columns in order.

typedef struct {
  ushort rows[32];  // Offsets into a plane
} Factors;

INLINE ushort MakeFactors(Bytes32 cells, global Factors* factors) {
  *(global Words*)factors->rows = CONVERT(Words, cells) * (ushort)32;
  return 0;
}

INLINE void UnpackLeaf(global const Leaf* leaf, Bytes64* levels) {
  for (uint row = 0; row < 32; ++row) {
    const Bytes32 pairs = ((global const Bytes32*)leaf->cells)[row];
    levels[row] = __builtin_shufflevector(pairs >> (uchar)4, pairs & (uchar)15, SIXTEEN(0), SIXTEEN(32), SIXTEEN(16),
                                          SIXTEEN(48));
  }
}

INLINE void SumPlane(global const Costs* costs, uint plane, const Bytes64* levels, global const Factors** factors,
                     const uint count, Words* sums) {
  Words both[TILE_REQUESTS] = {0};  // Even bytes + 256 x odd bytes, modulo 65,536
  Words odd[TILE_REQUESTS] = {0};
#pragma unroll 1
  for (uint first = 0; first < 32; first += 4) {
#pragma unroll
    for (uint r = 0; r < count; ++r) {
      Bytes64 four = 0;  // Four costs of up to 63 fit in a byte
#pragma unroll
      for (uint row = first; row < first + 4; ++row) {
        four += LookUpInTwo(costs->planes[plane][0] + factors[r]->rows[row], levels[row]);
      }
      both[r] += AS(Words, four);
      odd[r] += AS(Words, four) >> (ushort)8;
    }
  }
#pragma unroll
  for (uint r = 0; r < count; ++r) {
    const Words even = both[r] - (odd[r] << (ushort)8);
    const Words first_cells = __builtin_shufflevector(even, odd[r], EIGHT(0), EIGHT(32), EIGHT(16), EIGHT(48));
    const Words second_cells = __builtin_shufflevector(even, odd[r], EIGHT(8), EIGHT(40), EIGHT(24), EIGHT(56));
    sums[r] = Scale(first_cells + second_cells, costs->plane_units[plane]);
  }
}

INLINE void StartCells(global const Costs* costs, global const Leaf* leaf, const Bytes64* levels,
                       global const Factors** factors, const ushort* norms, const uint count, Words* sums) {
  SumPlane(costs, 0, levels, factors, count, sums);
}

INLINE Words FinishCells(global const Costs* costs, const Bytes64* levels, global const Factors* factors, Words sums) {
  for (uint plane = 1; plane < costs->plane_count; ++plane) {
    Words more;
    SumPlane(costs, plane, levels, &factors, 1, &more);
    sums = ADD_SAT(sums, more);
  }
  return sums;
}

INLINE uint ScoreCells(global const Costs* costs, Bytes32 request, Bytes32 candidate) {
  const Bytes32 places[2] = {(request & (uchar)0xF0) | candidate >> (uchar)4,
                             request << (uchar)4 | (candidate & (uchar)15)};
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
