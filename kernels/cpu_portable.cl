// The few operations on vectors that a processor may have an instruction for, written out for any processor.

#define MIN(left, right) ((left) < (right) ? (left) : (right))
#define MAX(left, right) ((left) > (right) ? (left) : (right))
#define ADD_SAT(left, right) ((left) + MIN(~(left), right))
#define SUB_SAT(left, right) ((left) - MIN(left, right))

INLINE void Prefetch(global const void* start, uint bytes) {}

// A bit for each flag.
INLINE uint MaskOf(Flags flags) {
  const Words bits = AS(Words, flags) & (Words)1 << ((Words)(THIRTY_TWO(0)) & (ushort)15);
  const ulong4 words =
      (ulong4)(AS(ulong4, bits.lo).lo | AS(ulong4, bits.lo).hi, AS(ulong4, bits.hi).lo | AS(ulong4, bits.hi).hi);
  const ulong2 halves = (words.even | words.odd) * 0x0001000100010001 >> 48;  // The product sums four words
  return halves.x | halves.y << 16;
}

INLINE bool AnyBelow(Flags values, Flags limits) { return MaskOf(values < limits) != 0; }

INLINE ushort Least(Words words) {
  const ushort8 eight = min(min(words.lo.lo, words.lo.hi), min(words.hi.lo, words.hi.hi));
  const ushort4 four = min(eight.lo, eight.hi);
  return min(min(four.x, four.y), min(four.z, four.w));
}

// Every index is below 16, or here gives 0. Trying each in turn is quicker than looking up each lane, wherever there
// are vectors.
INLINE Bytes32 LookUp32(global const uchar* row, Bytes32 indexes) {
  Bytes32 found = 0;
#pragma unroll 4
  for (uchar index = 0; index < 16; ++index) found |= AS(Bytes32, indexes == index) & row[index];
  return found;
}

// The record's level in each of these cells.
INLINE Bytes32 LevelsOf(global const Record* record, Bytes32 cells) {
  global const uchar* bytes = (global const uchar*)record->cells;
  const Bytes32 pairs = LookUp32(bytes, cells >> (uchar)1) | LookUp32(bytes + 16, (cells >> (uchar)1) - (uchar)16);
  return ((cells & (uchar)1) == (uchar)0 ? pairs >> (uchar)4 : pairs) & (uchar)15;
}

// Runs of 16 indexes look in the two rows in turn.
INLINE Bytes64 LookUp(global const Rows* rows, Bytes64 indexes) {
  const Bytes32 first = LookUp32(rows->bytes, __builtin_shufflevector(indexes, indexes, SIXTEEN(0), SIXTEEN(32)));
  const Bytes32 second =
      LookUp32(rows->bytes + 16, __builtin_shufflevector(indexes, indexes, SIXTEEN(16), SIXTEEN(48)));
  return __builtin_shufflevector(first, second, SIXTEEN(0), SIXTEEN(32), SIXTEEN(16), SIXTEEN(48));
}

// LookUpInWindow(table, PlacesInWindow(offsets)) is table[offset], or 0 for an offset from WINDOW up.

INLINE Words PlacesInWindow(Bytes32 offsets) { return CONVERT(Words, offsets); }

INLINE Words LookUpInWindow(global const ushort* table, Words places) {
  Words found = 0;
#pragma unroll 2
  for (ushort place = 0; place < WINDOW; ++place) found |= AS(Words, places == place) & table[place];
  return found;
}
