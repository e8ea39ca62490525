// The filter that is a product of matrices: by mma.sync (TENSOR_CORES), by dp4a (NVIDIA_PTX), or in plain C.
//
// engine/opencl/gpu_tables.h gives a lower bound on a score as a term of the request, plus a term of the candidate,
// less a product of the two. The candidate's term rides along in the product, as digits in base 127:
//
//                                candidate               request
//   16 words of cells            4 levels                the same, times -2
//   or with CELL_BITS, 32 words  2 levels' bits          the same; each bit that both have counts -bit_weight
//   7 words of metrics           x, y, high, low         -2x, -2y, 127, 1 (all 0 where the request does not know it)
//   1 for the cells' term        high, high, high, low   127, 127, 127, 1
//
// The sum starts from the request's term less the score to beat, so the pairs that survive are those that end negative.
//
// A record is cut into four quarters, one for each work-item of a row of mma.sync. A tile is CELL_VECTORS arrays of
// uint4 for the cells, then one of uint2 for the other words, each in the order of SlotOf.

#ifdef CELL_BITS
#define CELL_VECTORS 2
#else
#define CELL_VECTORS 1
#endif
#define VECTORS_PER_CANDIDATE (4 * CELL_VECTORS + 2)
#define SLOTS (4 * TILE)

#ifdef TENSOR_CORES
#define ITEMS_PER_REQUEST 4
#define ITEMS_IN_STEP 32  // How many neighbours must call Filter together
#else
#define ITEMS_PER_REQUEST 1
#define ITEMS_IN_STEP 1
#endif
#define OWN_QUARTERS (4 / ITEMS_PER_REQUEST)

typedef struct {
  uint4 cells[CELL_VECTORS];
  uint2 others;
} Quarter;

typedef struct {
  Quarter quarters[REQUESTS_PER_ITEM][OWN_QUARTERS];
  int start[REQUESTS_PER_ITEM];
  int per_bit;
} FilterState;

typedef struct {
  int terms[GROUP_SIZE / ITEMS_PER_REQUEST * REQUESTS_PER_ITEM];
} FilterMemory;

// A warp reads 32 slots in a row as the 8 columns of a product, and its work-item i gets the sums of columns
// 2 (i % 4) and the next. This order makes those two neighbours in run i % 4.
uint SlotOf(uint run, uint bit, uint quarter) {
  return ((bit / 2 * ITEMS_PER_REQUEST + run) * 2 + bit % 2) * 4 + quarter;
}

int TermOfCells(global const int* terms, global const Record* record) {
  int sum = 0;
#pragma unroll 8
  for (uint cell = 0; cell < 64; ++cell) sum += terms[LevelOf(record, cell)];
  return sum;
}

// `usable` has the bits of the metrics that every candidate knows. No other counts in the bound.
uint PlaceOf(global const Tables* tables, global const Record* record, uint usable, uint metric) {
  const uint2 metrics = record->metrics;
  return (usable & KnownOf(metrics)) >> metric & 1 ? tables->places[metric][MetricOf(metrics, metric)] : 0;
}

// Vector 0 to 4 x CELL_VECTORS - 1 of a record's cells.
uint4 CellVector(global const Tables* tables, global const Record* record, uint vector) {
#ifdef CELL_BITS
  const uint4 pairs = (uint4)(CellWord(record, vector)) >> (uint4)(0, 8, 16, 24);
  const uint4 high = pairs >> 4 & 15;
  const uint4 low = pairs & 15;
  global const uint* bits = tables->level_bits;
  return (uint4)(bits[high.x], bits[high.y], bits[high.z], bits[high.w]) << 16 |
         (uint4)(bits[low.x], bits[low.y], bits[low.z], bits[low.w]);
#else
  const uint first = CellWord(record, 2 * vector);
  const uint second = CellWord(record, 2 * vector + 1);
  return (uint4)(HighLevels(first), LowLevels(first), HighLevels(second), LowLevels(second));
#endif
}

void PackCandidate(global const Tables* tables, global const Record* candidates, uint usable, uint index,
                   global uint4* packed) {
  global const Record* candidate = candidates + index;
  global uint4* tile = packed + (size_t)(index / TILE) * TILE * VECTORS_PER_CANDIDATE;
  const int term = TermOfCells(tables->candidate_terms, candidate);
  const int high = term / 127;
  const uint digits = as_uint(convert_char4((int4)(high / 3, high / 3, high / 3 + high % 3, term % 127)));
  for (uint quarter = 0; quarter < 4; ++quarter) {
    const uint slot = SlotOf(index % TILE / RUN, index % RUN, quarter);
    for (uint vector = 0; vector < CELL_VECTORS; ++vector) {
      tile[vector * SLOTS + slot] = CellVector(tables, candidate, quarter * CELL_VECTORS + vector);
    }
    ((global uint2*)(tile + CELL_VECTORS * SLOTS))[slot] =
        (uint2)(PlaceOf(tables, candidate, usable, 2 * quarter),
                quarter < 3 ? PlaceOf(tables, candidate, usable, 2 * quarter + 1) : digits);
  }
}

uint TimesMinusTwo(uint bytes) { return as_uint(as_char4(bytes) * (char4)(-2)); }

uint RequestWord(global const Tables* tables, global const Record* request, uint usable, uint metric) {
  if (metric == METRICS) return 0x017F7F7F;
  if ((KnownOf(request->metrics) >> metric & 1) == 0) return 0;
  return TimesMinusTwo(PlaceOf(tables, request, usable, metric) & 0xFFFF) | 0x017F0000;
}

void LoadFilterTables(local FilterMemory* memory, global const Tables* tables) {}

// `own` is the request's place in this work-item, and `row` in the group.
void LoadRequest(FilterState* state, local FilterMemory* memory, global const Tables* tables,
                 global const Record* request, uint usable, uint own, uint row) {
#pragma unroll
  for (uint part = 0; part < OWN_QUARTERS; ++part) {
    const uint quarter = part + get_local_id(0) % ITEMS_PER_REQUEST;
#pragma unroll
    for (uint vector = 0; vector < CELL_VECTORS; ++vector) {
      uint4 cells = CellVector(tables, request, quarter * CELL_VECTORS + vector);
#ifndef CELL_BITS
      cells = (uint4)(TimesMinusTwo(cells.x), TimesMinusTwo(cells.y), TimesMinusTwo(cells.z), TimesMinusTwo(cells.w));
#endif
      state->quarters[own][part].cells[vector] = cells;
    }
    state->quarters[own][part].others = (uint2)(RequestWord(tables, request, usable, 2 * quarter),
                                                RequestWord(tables, request, usable, 2 * quarter + 1));
  }
  state->per_bit = -(int)tables->bit_weight;
  if (get_local_id(0) % ITEMS_PER_REQUEST != own % ITEMS_PER_REQUEST) return;
  int term = TermOfCells(tables->request_terms, request);
  for (uint metric = 0; metric < METRICS; ++metric) {
    const uint place = PlaceOf(tables, request, usable, metric);
    term += (place >> 16 & 255) * 127 + (place >> 24);
  }
  memory->terms[row] = term;
}

// From now on a pair need only survive if its score may be below `score`.
void SetThreshold(FilterState* state, local const FilterMemory* memory, global const Tables* tables, uint own, uint row,
                  uint score) {
  // The bound may be negative, but no pair is below a score of 0.
  state->start[own] =
      score == 0 ? INT_MAX / 2 : memory->terms[row] - (int)((score * tables->units_per_1024 + 1023) / 1024);
}

Quarter CandidateQuarter(local const uint4* tile, uint slot) {
  Quarter quarter;
#pragma unroll
  for (uint vector = 0; vector < CELL_VECTORS; ++vector) quarter.cells[vector] = tile[vector * SLOTS + slot];
  quarter.others = ((local const uint2*)(tile + CELL_VECTORS * SLOTS))[slot];
  return quarter;
}

#ifdef TENSOR_CORES

// 16 requests x 8 candidates x 32 bytes, by a whole warp. This work-item has 8 of the bytes of two requests and of one
// candidate, and gets the sums of those two requests with two candidates.
#define PRODUCT(name, instruction)                                                                                     \
  int4 name(uint2 upper, uint2 lower, uint2 candidate, int4 sums) {                                                    \
    int a, b, c, d;                                                                                                    \
    __asm__ __volatile__(instruction " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%11,%12,%13};"                      \
                         : "=r"(a), "=r"(b), "=r"(c), "=r"(d)                                                          \
                         : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(candidate.x), "r"(candidate.y), \
                           "r"(sums.x), "r"(sums.y), "r"(sums.z), "r"(sums.w));                                        \
    return (int4)(a, b, c, d);                                                                                         \
  }
PRODUCT(AddProduct, "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32")
#ifdef CELL_BITS
PRODUCT(AddCommonBits, "mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc")
#endif

// Sets bit b of survivors[own] where that request must be scored against candidate b of this work-item's run.
void Filter(const FilterState* state, local const FilterMemory* memory, local const uint4* tile, uint* survivors) {
  __asm__ __volatile__("bar.warp.sync 0xFFFFFFFF;");
#pragma unroll
  for (int bit = RUN - 2; bit >= 0; bit -= 2) {
    const Quarter candidate = CandidateQuarter(tile, SlotOf(0, bit, 0) + get_local_id(0) % 32);
#pragma unroll
    for (uint own = 0; own < REQUESTS_PER_ITEM; own += 2) {
      const Quarter upper = state->quarters[own][0];
      const Quarter lower = state->quarters[own + 1][0];
      int4 sums = (int4)((int2)(state->start[own]), (int2)(state->start[own + 1]));
      sums = AddProduct(upper.others, lower.others, candidate.others, sums);
#ifdef CELL_BITS
      int4 common = AddCommonBits(upper.cells[0].lo, lower.cells[0].lo, candidate.cells[0].lo, (int4)(0));
      common = AddCommonBits(upper.cells[0].hi, lower.cells[0].hi, candidate.cells[0].hi, common);
      common = AddCommonBits(upper.cells[1].lo, lower.cells[1].lo, candidate.cells[1].lo, common);
      common = AddCommonBits(upper.cells[1].hi, lower.cells[1].hi, candidate.cells[1].hi, common);
      sums += common * state->per_bit;
#else
      sums = AddProduct(upper.cells[0].lo, lower.cells[0].lo, candidate.cells[0].lo, sums);
      sums = AddProduct(upper.cells[0].hi, lower.cells[0].hi, candidate.cells[0].hi, sums);
#endif
      survivors[own] = AppendSign(AppendSign(survivors[own], sums.y), sums.x);
      survivors[own + 1] = AppendSign(AppendSign(survivors[own + 1], sums.w), sums.z);
    }
  }
}

#else

int AddQuarter(const FilterState* state, Quarter request, Quarter candidate, int sum) {
  const uint4 q = request.cells[0];
  const uint4 c = candidate.cells[0];
#ifdef CELL_BITS
  const uint4 common = popcount(q & c) + popcount(request.cells[1] & candidate.cells[1]);
  sum += (int)(common.x + common.y + common.z + common.w) * state->per_bit;
#else
  sum = AddDot(q.x, c.x, AddDot(q.y, c.y, AddDot(q.z, c.z, AddDot(q.w, c.w, sum))));
#endif
  return AddDot(request.others.x, candidate.others.x, AddDot(request.others.y, candidate.others.y, sum));
}

void Filter(const FilterState* state, local const FilterMemory* memory, local const uint4* tile, uint* survivors) {
#pragma unroll 2
  for (int bit = RUN - 1; bit >= 0; --bit) {
    int sums[REQUESTS_PER_ITEM];
#pragma unroll
    for (uint quarter = 0; quarter < 4; ++quarter) {
      const Quarter candidate = CandidateQuarter(tile, SlotOf(0, bit, quarter));
#pragma unroll
      for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) {
        sums[own] =
            AddQuarter(state, state->quarters[own][quarter], candidate, quarter == 0 ? state->start[own] : sums[own]);
      }
    }
#pragma unroll
    for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) survivors[own] = AppendSign(survivors[own], sums[own]);
  }
}

#endif
