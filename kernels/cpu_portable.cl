// The few operations on vectors that a processor may have an instruction for, written out for any processor.

#define MIN(left, right) ((left) < (right) ? (left) : (right))
#define ADD_SAT(left, right) ((left) + MIN(~(left), right))
#define SUB_SAT(left, right) ((left) - MIN(left, right))

// A bit for each flag.
INLINE uint MaskOf(Flags flags) {
  const Words bits = AS(Words, flags) & (Words)1 << ((Words)(THIRTY_TWO(0)) & (ushort)15);
  const ulong4 words =
      (ulong4)(AS(ulong4, bits.lo).lo | AS(ulong4, bits.lo).hi, AS(ulong4, bits.hi).lo | AS(ulong4, bits.hi).hi);
  const ulong2 halves = (words.even | words.odd) * 0x0001000100010001 >> 48;  // The product sums four words
  return halves.x | halves.y << 16;
}

INLINE ushort Least(Words words) {
  const ushort8 eight = min(min(words.lo.lo, words.lo.hi), min(words.hi.lo, words.hi.hi));
  const ushort4 four = min(eight.lo, eight.hi);
  return min(min(four.x, four.y), min(four.z, four.w));
}

// Every index is below 16. Trying each in turn is quicker than looking up each lane, wherever there are vectors.
INLINE Bytes LookUp(global const uchar* row, Bytes indexes) {
  Bytes found = 0;
#pragma unroll 4
  for (uchar index = 0; index < 16; ++index) found |= AS(Bytes, indexes == index) & row[index];
  return found;
}

// Runs of 16 indexes look in the two rows in turn.
INLINE Bytes64 LookUpInTwo(global const uchar* rows, Bytes64 indexes) {
  const Bytes first = LookUp(rows, __builtin_shufflevector(indexes, indexes, SIXTEEN(0), SIXTEEN(32)));
  const Bytes second = LookUp(rows + 16, __builtin_shufflevector(indexes, indexes, SIXTEEN(16), SIXTEEN(48)));
  return __builtin_shufflevector(first, second, SIXTEEN(0), SIXTEEN(32), SIXTEEN(16), SIXTEEN(48));
}

// LookUpInWindow(table, PlacesInWindow(offsets)) is table[offset], or 0 for an offset from WINDOW up.
#define WINDOW 256

INLINE Words PlacesInWindow(Words offsets) { return offsets; }

INLINE Words LookUpInWindow(global const ushort* table, Words places) {
  union {
    Words all;
    ushort each[WIDTH];
  } costs = {places & (ushort)(WINDOW - 1)};
#pragma unroll 2
  for (uint lane = 0; lane < WIDTH; ++lane) costs.each[lane] = table[costs.each[lane]];
  return costs.all & AS(Words, places < (ushort)WINDOW);
}
