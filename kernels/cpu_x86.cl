// The operations of cpu_portable.cl, which describes them, in AVX2 (LANES 32) and AVX-512 (LANES 64).

#if !defined(__AVX2__) || (NATIVE && LANES == 64 && !defined(__AVX512BW__))
#error "the device lacks this instruction set"
#endif

typedef char Chars32 __attribute__((vector_size(32)));
typedef char Chars64 __attribute__((vector_size(64)));
typedef short Shorts32 __attribute__((vector_size(64)));

#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define ADD_SAT __builtin_elementwise_add_sat
#define SUB_SAT __builtin_elementwise_sub_sat

INLINE void Prefetch(global const void* start, const uint bytes) {
#pragma unroll
  for (uint line = 0; line < bytes; line += 64) __builtin_prefetch((const char*)(size_t)start + line);
}

INLINE uint MaskOf(Flags flags) {
#if LANES == 64 && NATIVE
  return __builtin_ia32_cvtw2mask512(AS(Shorts32, flags));
#else
  return __builtin_ia32_pmovmskb256(CONVERT(Chars32, flags));
#endif
}

INLINE bool AnyBelow(Flags values, Flags limits) {
#if LANES == 64
  return MaskOf(values < limits) != 0;
#else
  return __builtin_ia32_pmovmskb256(AS(Chars32, (values.lo < limits.lo) | (values.hi < limits.hi))) != 0;
#endif
}

INLINE ushort Least(Words words) {
  typedef short Shorts8 __attribute__((vector_size(16)));
  const ushort16 sixteen = MIN(words.lo, words.hi);
  return __builtin_ia32_phminposuw128(AS(Shorts8, MIN(sixteen.lo, sixteen.hi)))[0];
}

// Each 16 bytes of `indexes` look in the same 16 of `rows`. An index with its top bit set gives 0.
INLINE Bytes32 Shuffle32(Bytes32 rows, Bytes32 indexes) {
  return AS(Bytes32, __builtin_ia32_pshufb256(AS(Chars32, rows), AS(Chars32, indexes)));
}

INLINE Bytes64 Shuffle64(Bytes32 rows, Bytes64 indexes) {
  return JOIN_BYTES(Shuffle32(rows, indexes.lo), Shuffle32(rows, indexes.hi));
}

INLINE Bytes32 RowTwice(global const void* start) {
  typedef uchar16 __attribute__((aligned(1))) Row;
  const uchar16 row = *(global const Row*)start;
  return __builtin_shufflevector(row, row, SIXTEEN(0), SIXTEEN(0));
}

INLINE Bytes32 LevelsOf(global const Record* record, Bytes32 cells) {
  const Bytes32 bytes = cells >> (uchar)1;
  const Bytes32 pairs = Shuffle32(RowTwice(record->cells), bytes + (uchar)0x70) |
                        Shuffle32(RowTwice(record->cells + 4), bytes - (uchar)16);
  return ((cells & (uchar)1) == (uchar)0 ? pairs >> (uchar)4 : pairs) & (uchar)15;
}

INLINE Bytes64 LookUp(global const Rows* rows, Bytes64 indexes) {
#if LANES == 64 && NATIVE
  return AS(Bytes64, __builtin_ia32_pshufb512(*(global const Chars64*)rows, AS(Chars64, indexes)));
#else
  return Shuffle64(*(global const Bytes32*)rows, indexes);
#endif
}

#if LANES == 32
// The places of a word's two bytes. A shuffle ignores the 0x70, which gives an offset of WINDOW its top bit.
INLINE Words PlacesInWindow(Bytes32 offsets) {
  return CONVERT(Words, MIN(offsets, (Bytes32)WINDOW)) * (ushort)0x0202 + (ushort)0x7170;
}

INLINE Words LookUpInWindow(global const ushort* table, Words places) {
  return AS(Words, Shuffle64(RowTwice(table), AS(Bytes64, places)));
}
#else
INLINE Words PlacesInWindow(Bytes32 offsets) { return CONVERT(Words, MIN(offsets, (Bytes32)WINDOW)); }

INLINE Words LookUpInWindow(global const ushort* table, Words places) {
#if NATIVE
  typedef Shorts32 __attribute__((aligned(2))) Costs32;
  const Words found = AS(Words, __builtin_ia32_permvarhi512(*(global const Costs32*)table, AS(Shorts32, places)));
  return places < (ushort)WINDOW ? found : (Words)0;
#else
  for (uint lane = 0; lane < WIDTH; ++lane) places[lane] = places[lane] < WINDOW ? table[places[lane]] : 0;
  return places;
#endif
}
#endif

// The rest is for cpu_dot.cl alone.

typedef VECTOR(int, 16) Quads;
typedef int Ints8 __attribute__((vector_size(32)));
typedef int Ints16 __attribute__((vector_size(64)));
typedef short Shorts16 __attribute__((vector_size(32)));

// Of two vectors of levels.
INLINE ushort2 SumsOfSquares(Bytes32 first, Bytes32 second) {
  const Bytes32 each = (Bytes32)(SIXTEEN(0), SIXTEEN(0));
  const Bytes32 squares = each * each;
#define SUM_EIGHTS(levels) \
  AS(ulong4, __builtin_ia32_psadbw256(AS(Chars32, Shuffle32(squares, levels)), AS(Chars32, (Bytes32)0)))
  const ulong4 four = SUM_EIGHTS(first) | SUM_EIGHTS(second) << 16;
  const ulong2 two = four.lo + four.hi;
  return AS(ushort2, (uint)(two.x + two.y));
}

// A lane of Quads sums products of bytes, four at a time. Without VNNI it holds two sums of 16 bits until the end.
INLINE Quads StartProducts(short16 sums) { return VNNI ? CONVERT(Quads, sums) : CONVERT(Quads, AS(ushort16, sums)); }

INLINE Quads AddProducts(Quads sums, Bytes64 levels, uint factors) {
#if VNNI
  // PoCL does not enable VNNI even where the processor has it, so there is no builtin; the host has checked CPUID.
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(levels), "v"((Quads)factors));
  return sums;
#elif LANES == 64 && NATIVE
  Shorts32 pairs = AS(Shorts32, sums) + __builtin_ia32_pmaddubsw512(AS(Chars64, (Quads)factors), AS(Chars64, levels));
  __asm__("" : "+v"(pairs));  // Or the compiler reorders the additions, and runs out of registers
  return AS(Quads, pairs);
#else
  const Chars32 repeated = AS(Chars32, (uint8)factors);
  Shorts16 low = AS(Shorts16, sums.lo) + __builtin_ia32_pmaddubsw256(repeated, AS(Chars32, levels.lo));
  Shorts16 high = AS(Shorts16, sums.hi) + __builtin_ia32_pmaddubsw256(repeated, AS(Chars32, levels.hi));
  __asm__("" : "+x"(low), "+x"(high));
  return (Quads)(AS(int8, low), AS(int8, high));
#endif
}

INLINE Quads EndProducts(Quads sums) {
#if VNNI
  return sums;
#elif LANES == 64 && NATIVE
  return AS(Quads, __builtin_ia32_pmaddwd512(AS(Shorts32, sums), AS(Shorts32, (Words)1)));
#else
  const Shorts16 ones = AS(Shorts16, (short16)1);
  return (Quads)(AS(int8, __builtin_ia32_pmaddwd256(AS(Shorts16, sums.lo), ones)),
                 AS(int8, __builtin_ia32_pmaddwd256(AS(Shorts16, sums.hi), ones)));
#endif
}

// Four lanes of each by turns.
INLINE Words Pack(Quads first, Quads second) {
#if LANES == 64 && NATIVE
  return AS(Words, __builtin_ia32_packssdw512(AS(Ints16, first), AS(Ints16, second)));
#else
  return JOIN(AS(ushort16, __builtin_ia32_packssdw256(AS(Ints8, first.lo), AS(Ints8, second.lo))),
              AS(ushort16, __builtin_ia32_packssdw256(AS(Ints8, first.hi), AS(Ints8, second.hi))));
#endif
}
