// The cells of a leaf for a table of squares: two norms less twice a dot product. cpu_shuffle.cl has the same
// functions. Each works on one half of the cells.
//
// (q - c)^2 is q^2 + c (c - 30) + (30 - 2 q) c. Both factors of the last term are small and not negative, so they suit
// either operand of the instructions, and no sum leaves 16 bits. Leaf::norms holds the middle term.
//
// A half of Leaf::cells is [4 steps][2 vectors][16 columns][4 bytes]. The two vectors have four columns each by turns,
// which is what Pack puts back in order.

typedef struct {
  uint steps[8];  // 30 - 2 q, for four cells each
} Factors;

typedef struct {
  Bytes64 levels[16];
  Quads norms[2];
} Half;

INLINE uint PlaneCount(global const Costs* costs) { return 1; }
INLINE ushort CellUnit(global const Costs* costs) { return costs->square_weight; }

INLINE void MakeFactors(Bytes32 levels, global Factors* factors) {
  *(global Bytes32*)factors = (uchar)30 - levels - levels;
}

// What SumPlane leaves out for a request's two halves.
INLINE ushort2 NormsOf(Bytes32 lively, Bytes32 quiet) { return SumsOfSquares(lively, quiet); }

#define TWO_FOURS(first, second) first, first + 1, first + 2, first + 3, second, second + 1, second + 2, second + 3

INLINE void UnpackHalf(global const Leaf* leaf, uint part, Half* cells) {
#pragma unroll
  for (uint row = 0; row < 8; ++row) {
    const Bytes64 pairs = ((global const Bytes64*)leaf->cells[part])[row];
    cells->levels[row] = pairs >> (uchar)4;
    cells->levels[8 + row] = pairs & (uchar)15;
  }
  const Flags norms = *(global const Flags*)leaf->norms[part];
  cells->norms[0] = StartProducts(__builtin_shufflevector(norms, norms, TWO_FOURS(0, 8), TWO_FOURS(16, 24)));
  cells->norms[1] = StartProducts(__builtin_shufflevector(norms, norms, TWO_FOURS(4, 12), TWO_FOURS(20, 28)));
}

// The cost of each column in one of the planes that make it up, less the request's norm. The first is in CellUnit.
INLINE Words SumPlane(global const Costs* costs, uint plane, const Half* cells, global const Factors* factors) {
  Quads sums[2] = {cells->norms[0], cells->norms[1]};
#pragma unroll
  for (uint step = 0; step < 8; ++step) {
    FOR_TILE(side, 2) sums[side] = AddProducts(sums[side], cells->levels[2 * step + side], factors->steps[step]);
  }
  return Pack(EndProducts(sums[0]), EndProducts(sums[1]));
}

// The cost of all the cells of one pair of records.
INLINE uint ScoreCells(global const Costs* costs, Bytes32 request, Bytes32 candidate) {
  const Chars32 first = AS(Chars32, (request >> (uchar)4) - (candidate >> (uchar)4));
  const Chars32 second = AS(Chars32, (request & (uchar)15) - (candidate & (uchar)15));
  const ushort2 sums =
      SumsOfSquares(AS(Bytes32, __builtin_elementwise_abs(first)), AS(Bytes32, __builtin_elementwise_abs(second)));
  return (uint)costs->square_weight * (sums.x + sums.y);
}
