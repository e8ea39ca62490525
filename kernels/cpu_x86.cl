// The operations of cpu_portable.cl, which describes them, in AVX2 (LANES 32) and AVX-512 (LANES 64).

#if !defined(__AVX2__) || (NATIVE && LANES == 64 && !defined(__AVX512BW__))
#error "the device lacks this instruction set"
#endif

typedef char Chars32 __attribute__((vector_size(32)));
typedef char Chars64 __attribute__((vector_size(64)));
typedef short Shorts32 __attribute__((vector_size(64)));

#define MIN __builtin_elementwise_min
#define ADD_SAT __builtin_elementwise_add_sat
#define SUB_SAT __builtin_elementwise_sub_sat

INLINE uint MaskOf(Flags flags) { return __builtin_ia32_pmovmskb256(CONVERT(Chars32, flags)); }

INLINE ushort Least(Words words) { return __builtin_reduce_min(words); }

// Each 16 bytes of `indexes` look in the same 16 of `rows`. An index with its top bit set gives 0.
INLINE Bytes32 Shuffle32(Bytes32 rows, Bytes32 indexes) {
  return AS(Bytes32, __builtin_ia32_pshufb256(AS(Chars32, rows), AS(Chars32, indexes)));
}

INLINE Bytes64 Shuffle64(Bytes32 rows, Bytes64 indexes) {
#if LANES == 64 && NATIVE
  const Bytes64 twice = __builtin_shufflevector(rows, rows, THIRTY_TWO(0), THIRTY_TWO(0));
  return AS(Bytes64, __builtin_ia32_pshufb512(AS(Chars64, twice), AS(Chars64, indexes)));
#else
  return __builtin_shufflevector(Shuffle32(rows, indexes.lo), Shuffle32(rows, indexes.hi), THIRTY_TWO(0),
                                 THIRTY_TWO(32));
#endif
}

INLINE Bytes32 RowTwice(global const void* start) {
  typedef uchar16 __attribute__((aligned(1))) Row;
  const uchar16 row = *(global const Row*)start;
  return __builtin_shufflevector(row, row, SIXTEEN(0), SIXTEEN(0));
}

INLINE Bytes64 LookUpInTwo(global const uchar* rows, Bytes64 indexes) {
  return Shuffle64(*(global const Bytes32*)rows, indexes);
}

#if LANES == 32
#define WINDOW 8

INLINE Bytes LookUp(global const uchar* row, Bytes indexes) { return Shuffle32(RowTwice(row), indexes); }

// The places of a word's two bytes.
INLINE Words PlacesInWindow(Words offsets) {
  return (offsets * (ushort)0x0202 + (ushort)0x0100) | AS(Words, offsets >= (ushort)WINDOW);
}

INLINE Words LookUpInWindow(global const ushort* table, Words places) {
  return AS(Words, Shuffle64(RowTwice(table), AS(Bytes64, places)));
}
#else
#define WINDOW 32

INLINE Bytes LookUp(global const uchar* row, Bytes indexes) { return Shuffle64(RowTwice(row), indexes); }

INLINE Words PlacesInWindow(Words offsets) { return MIN(offsets, (Words)WINDOW); }

INLINE Words LookUpInWindow(global const ushort* table, Words places) {
#if NATIVE
  typedef Shorts32 __attribute__((aligned(2))) Window;
  return AS(Words,
            __builtin_ia32_vpermi2varhi512(*(global const Window*)table, AS(Shorts32, places), AS(Shorts32, (Words)0)));
#else
  for (uint lane = 0; lane < WIDTH; ++lane) places[lane] = places[lane] < WINDOW ? table[places[lane]] : 0;
  return places;
#endif
}
#endif
