// The operations of cpu_portable.cl, which describes them, in the NEON of 64-bit Arm.

#ifndef __aarch64__
#error "the device lacks this instruction set"
#endif

#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define ADD_SAT __builtin_elementwise_add_sat
#define SUB_SAT __builtin_elementwise_sub_sat

INLINE void Prefetch(global const void* start, const uint bytes) {
#pragma unroll
  for (uint line = 0; line < bytes; line += 64) __builtin_prefetch((const char*)(size_t)start + line);
}

// The sums of neighbours in the first vector, and then in the second.
INLINE uchar16 AddPairs(uchar16 first, uchar16 second) {
  __asm__("addp %0.16b, %0.16b, %1.16b" : "+w"(first) : "w"(second));
  return first;
}

// Each flag keeps its own bit of a byte, and three rounds of pairs sum each eight of them.
INLINE uint MaskOf(Flags flags) {
  const Bytes32 bits = CONVERT(Bytes32, flags) & (Bytes32)1 << ((Bytes32)(THIRTY_TWO(0)) & (uchar)7);
  const uchar16 twos = AddPairs(bits.lo, bits.hi);
  const uchar16 fours = AddPairs(twos, twos);
  return AS(uint4, AddPairs(fours, fours)).x;
}

INLINE bool AnyBelow(Flags values, Flags limits) { return __builtin_reduce_min(values < limits) != 0; }

INLINE ushort Least(Words words) { return __builtin_reduce_min(words); }

// An index from 16 up gives 0.
INLINE uchar16 LookUp16(global const void* start, uchar16 indexes) {
  typedef uchar16 __attribute__((aligned(1))) Row;
  __asm__("tbl %0.16b, {%1.16b}, %0.16b" : "+w"(indexes) : "w"(*(global const Row*)start));
  return indexes;
}

INLINE Bytes32 LookUp32(global const void* first, global const void* second, Bytes32 indexes) {
  return JOIN(LookUp16(first, indexes.lo), LookUp16(second, indexes.hi));
}

INLINE Bytes32 LevelsOf(global const Record* record, Bytes32 cells) {
  const Bytes32 bytes = cells >> (uchar)1;
  const Bytes32 pairs =
      LookUp32(record->cells, record->cells, bytes) | LookUp32(record->cells + 4, record->cells + 4, bytes - (uchar)16);
  return ((cells & (uchar)1) == (uchar)0 ? pairs >> (uchar)4 : pairs) & (uchar)15;
}

INLINE Bytes64 LookUp(global const Rows* rows, Bytes64 indexes) {
  global const uchar* row = rows->bytes;
  return JOIN_BYTES(LookUp32(row, row + 16, indexes.lo), LookUp32(row, row + 16, indexes.hi));
}

// The places of a word's two bytes, which for an offset of WINDOW lie past the row.
INLINE Words PlacesInWindow(Bytes32 offsets) {
  return CONVERT(Words, MIN(offsets, (Bytes32)WINDOW)) * (ushort)0x0202 + (ushort)0x0100;
}

INLINE Words LookUpInWindow(global const ushort* table, Words places) {
  const Bytes64 bytes = AS(Bytes64, places);
  return AS(Words, JOIN_BYTES(LookUp32(table, table, bytes.lo), LookUp32(table, table, bytes.hi)));
}
