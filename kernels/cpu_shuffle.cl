// The cells of a leaf for any table. Two levels of the request pick two rows of costs, and one shuffle looks up both
// cells for many columns. cpu_dot.cl describes the functions.
//
// A half of Leaf::cells is [16 bytes of an entry][32 columns]. Each 16 columns stand in the order 0, 8, 1, 9..., so
// that the even and the odd bytes widen into columns in order.

typedef struct {
  ushort rows[16];  // Offsets into a plane
} Factors;

typedef struct {
  Bytes64 levels[16];
} Half;

INLINE uint PlaneCount(global const Costs* costs) { return costs->plane_count; }
INLINE ushort CellUnit(global const Costs* costs) { return costs->plane_units[0]; }

INLINE void MakeFactors(Bytes32 levels, global Factors* factors) {
  *(global ushort16*)factors->rows = CONVERT(ushort16, levels.lo << (uchar)4 | levels.hi) * (ushort)sizeof(Rows);
}

INLINE ushort2 NormsOf(Bytes32 lively, Bytes32 quiet) { return 0; }

INLINE void UnpackHalf(global const Leaf* leaf, uint part, Half* cells) {
#pragma unroll
  for (uint row = 0; row < 16; ++row) {
    const Bytes32 pairs = ((global const Bytes32*)leaf->cells[part])[row];
    cells->levels[row] = __builtin_shufflevector(pairs >> (uchar)4, pairs & (uchar)15, SIXTEEN(0), SIXTEEN(32),
                                                 SIXTEEN(16), SIXTEEN(48));
  }
}

INLINE Words SumPlane(global const Costs* costs, uint plane, const Half* cells, global const Factors* factors) {
  Words both = 0;  // Even bytes + 256 x odd bytes, modulo 65,536
  Words odd = 0;
#pragma unroll
  for (uint first = 0; first < 16; first += 4) {
    Bytes64 four = 0;  // Four costs of up to 63 fit in a byte
#pragma unroll
    for (uint row = first; row < first + 4; ++row) {
      four += LookUp(RowsAt(costs->planes[plane], factors->rows[row]), cells->levels[row]);
    }
    both += AS(Words, four);
    odd += AS(Words, four) >> (ushort)8;
  }
  const Words even = both - (odd << (ushort)8);
  return __builtin_shufflevector(even, odd, EIGHT(0), EIGHT(32), EIGHT(16), EIGHT(48)) +
         __builtin_shufflevector(even, odd, EIGHT(8), EIGHT(40), EIGHT(24), EIGHT(56));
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
