// What the x86 tile scorers share: a tile's row is one vector of LANES bytes, and one shuffle looks all of them up in
// a 16-byte table. tile_portable.cl describes the functions. tile_shuffle.cl or tile_dot.cl follows, with BoundLeaf.
//
// Sums are kept in saturating bytes for GROUP_PAIRS pairs of cells and then widened. Saturation only lowers a sum, so
// the result is still a bound; the collector works out the exact score of the few candidates that pass.
//
// Set when the program is built: GROUP_PAIRS; NATIVE, to refuse a device whose vectors are narrower than LANES.
// Without it such a device does a wide shuffle in halves, which lets every variant be tested anywhere.

#if !defined(__AVX2__) || (NATIVE && (LANES == 64 || STEP == 4) && !defined(__AVX512BW__))
#error "the device lacks this instruction set"
#endif

typedef uchar Bytes __attribute__((ext_vector_type(LANES)));
typedef ushort Words __attribute__((ext_vector_type(LANES / 2)));
typedef uint Longs __attribute__((ext_vector_type(LANES / 4)));
typedef uint WordIndexes __attribute__((ext_vector_type(LANES / 2)));
typedef uchar Pairs __attribute__((ext_vector_type(32), aligned(4)));  // The cells of one record
typedef char Signed32 __attribute__((vector_size(32)));
typedef char Signed64 __attribute__((vector_size(64)));

#define AS(type, value) __builtin_astype(value, type)
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define ADD_SAT __builtin_elementwise_add_sat
#define SUB_SAT __builtin_elementwise_sub_sat
#define SIXTEEN 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define THIRTY_TWO SIXTEEN, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

typedef struct {
  Words first;  // Columns 0 to LANES / 2 - 1
  Words second;
} Bounds;

#if LANES == 32
#define COLUMNS ((Words)(SIXTEEN))

INLINE Bytes LookUp(global const uchar* table, Bytes indexes) {
  const uchar16 row = *(global const uchar16*)table;
  const Bytes rows = __builtin_shufflevector(row, row, SIXTEEN, SIXTEEN);
  return AS(Bytes, __builtin_ia32_pshufb256(AS(Signed32, rows), AS(Signed32, indexes)));
}
#else
#define COLUMNS ((Words)(THIRTY_TWO))

INLINE Bytes LookUp(global const uchar* table, Bytes indexes) {
  const uchar16 row = *(global const uchar16*)table;
  const Bytes rows = __builtin_shufflevector(row, row, SIXTEEN, SIXTEEN, SIXTEEN, SIXTEEN);
#ifdef __AVX512BW__
  return AS(Bytes, __builtin_ia32_pshufb512(AS(Signed64, rows), AS(Signed64, indexes)));
#else
  Bytes found;
  found.lo = AS(__typeof__(found.lo), __builtin_ia32_pshufb256(AS(Signed32, rows.lo), AS(Signed32, indexes.lo)));
  found.hi = AS(__typeof__(found.hi), __builtin_ia32_pshufb256(AS(Signed32, rows.hi), AS(Signed32, indexes.hi)));
  return found;
#endif
}
#endif

INLINE void Prefetch(global const void* start, const uint bytes) {
#pragma unroll
  for (uint line = 0; line < bytes; line += 64) __builtin_prefetch((const char*)(size_t)start + line);
}

INLINE Bytes Row(global const uchar* row) { return *(global const Bytes*)row; }
INLINE Bytes HighHalves(Bytes bytes) { return bytes >> (uchar)4; }
INLINE Bytes LowHalves(Bytes bytes) { return bytes & (uchar)15; }

// Adding whole words sums even + 256 x odd bytes, modulo 65,536; Untangle takes the odd ones out again.
INLINE void Widen(Bounds* sums, Bytes bytes) {
  sums->first += AS(Words, bytes);
  sums->second += AS(Words, bytes) >> (ushort)8;
}

INLINE Bounds Untangle(Bounds sums) { return (Bounds){sums.first - (sums.second << (ushort)8), sums.second}; }

INLINE Bounds Scale(Bounds sums, ushort unit) {
  if (unit == 1) return sums;
  const Words most = (Words)((ushort)(unit <= 4 ? NEVER / 4 : NEVER / unit));
  return (Bounds){MIN(sums.first, most) * unit, MIN(sums.second, most) * unit};
}

INLINE Bytes Gaps(global const Traits* traits, const Query* query, uint metric) {
  return SUB_SAT(AS(Bytes, (Longs)query->low[metric]), Row(traits->high[metric])) |
         SUB_SAT(Row(traits->low[metric]), AS(Bytes, (Longs)query->high[metric]));
}

INLINE void AddBytes(Bounds* bounds, Bytes bytes, const ushort shift) {
  bounds->first = ADD_SAT(bounds->first, (AS(Words, bytes) & (ushort)255) << shift);
  bounds->second = ADD_SAT(bounds->second, AS(Words, bytes) >> (ushort)8 << shift);
}

// Adds the metrics to the cells' sums, and rules out columns by class and by limit. Without `far`, a metric counts
// only for what one byte can say of a gap up to 15, which is enough among glyphs that are already known to be near.
INLINE Bounds Finish(global const Costs* costs, global const Traits* traits, const Query* query, bool far,
                     Bounds bounds) {
  if (costs->has_metrics) {
    Bytes ones[2] = {0, 0};
#pragma unroll
    for (uint metric = 0; metric < METRICS; ++metric) {
      ones[metric % 2] =
          ADD_SAT(ones[metric % 2], LookUp(costs->gaps[metric][0], MIN(Gaps(traits, query, metric), (Bytes)15)));
    }
    AddBytes(&bounds, ones[0], 0);
    AddBytes(&bounds, ones[1], 0);
    if (far) {
      Bytes sixteens = 0;
      Bytes hundreds = 0;
#pragma unroll
      for (uint metric = 0; metric < METRICS; ++metric) {
        const Bytes gaps = Gaps(traits, query, metric);
        sixteens = ADD_SAT(sixteens, LookUp(costs->gaps[metric][1], MIN(gaps >> (uchar)2, (Bytes)15)));
        hundreds = ADD_SAT(hundreds, LookUp(costs->gaps[metric][2], HighHalves(gaps)));
      }
      AddBytes(&bounds, sixteens, 4);
      AddBytes(&bounds, hundreds, 8);
    }
  }
  // A comparison gives all ones, which is NEVER, where it holds.
  global const Words* classes = (global const Words*)traits->classes;
  bounds.first |= AS(Words, (classes[0] & query->classes) == (ushort)0);
  bounds.second |= AS(Words, (classes[1] & query->classes) == (ushort)0);
  if (query->end != UINT_MAX) {
    global const WordIndexes* indexes = (global const WordIndexes*)traits->first_index;
    bounds.first |= __builtin_convertvector(indexes[0] >= query->end, Words);
    bounds.second |= __builtin_convertvector(indexes[1] >= query->end, Words);
  }
  return bounds;
}

// A range lies both above its low end and below its high end, so the greater of those two floors holds.
INLINE Bounds BoundNode(global const Costs* costs, global const Node* node, const Query* query) {
  Bounds sums = {0, 0};
#pragma unroll 2
  for (uint first = 0; first < 64; first += 4) {
    Bytes group = 0;
#pragma unroll
    for (uint cell = first; cell < first + 4; ++cell) {
      const Bytes ranges = Row(node->cells[cell]);
      const uint row = query->rows.bytes[cell];
      group = ADD_SAT(group, MAX(LookUp(costs->from_low[0] + row, HighHalves(ranges)),
                                 LookUp(costs->to_high[0] + row, LowHalves(ranges))));
    }
    Widen(&sums, group);
  }
  return Finish(costs, &node->traits, query, true, Scale(Untangle(sums), costs->cell_units[0]));
}

INLINE int Least(const Bounds* bounds) { return __builtin_reduce_min(MIN(bounds->first, bounds->second)); }

// As CodeOf; the bound is halved first, rounding up, since one more than NEVER does not fit.
INLINE Words TicketsOf(Words bounds, Words columns) {
  const Words coarse = (bounds - (bounds >> (ushort)1)) / (ushort)LANES + (ushort)FINE_CODES;
  return MIN(bounds, coarse) * (ushort)LANES | columns;
}

INLINE Bounds Tickets(Bounds bounds) {
  return (Bounds){TicketsOf(bounds.first, COLUMNS), TicketsOf(bounds.second, COLUMNS + (ushort)(LANES / 2))};
}

// The lower tickets wrap round to the top.
INLINE uint NextTicket(const Bounds* tickets, uint last) {
  const ushort first = last + 1;
  return first + __builtin_reduce_min(MIN(tickets->first - first, tickets->second - first));
}

INLINE void DropAbove(Bounds* tickets, ushort last, global const uint* groups, uint group) {
  global const WordIndexes* halves = (global const WordIndexes*)groups;
  tickets->first |= __builtin_convertvector(halves[0] == group, Words) & AS(Words, tickets->first > last);
  tickets->second |= __builtin_convertvector(halves[1] == group, Words) & AS(Words, tickets->second > last);
}
