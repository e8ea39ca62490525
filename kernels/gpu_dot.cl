// The filter that is a product of 8-bit matrices: by mma.sync (TENSOR_CORES), by dp4a (NVIDIA_PTX), or in plain C.
//
// A record is a point: its 64 levels, and for each metric a place in a plane (engine/opencl/gpu_tables.h). The squared
// distance between two points, |q|^2 + |c|^2 - 2 q.c, is at most their score. All but |q|^2 is one dot product of
// 96 bytes, since the parts of |c|^2 ride along as digits in base 127:
//
//                      candidate           request
//   16 words of cells  4 levels            the same, times -2
//   7 of metrics       x, y, high, low     -2x, -2y, 127, 1    (all 0 where the request does not know it)
//   1 for the cells    0, 0, high, low     0, 0, 127, 1
//
// The sum starts from |q|^2 less the distance to beat, so the pairs that survive are those that end negative.
//
// A point is cut into four quarters, one for each work-item of a row of mma.sync: 4 words of cells and 2 others.
// 128 candidates make a block: 512 uint4 of cells, then 512 uint2, both in the order of SlotOf.

#define VECTORS_PER_CANDIDATE 6
#define BLOCK_VECTORS (128 * VECTORS_PER_CANDIDATE)

#ifdef TENSOR_CORES
#define ITEMS_PER_REQUEST 4
#define ITEMS_IN_STEP 32  // How many neighbours must call Filter together
#else
#define ITEMS_PER_REQUEST 1
#define ITEMS_IN_STEP 1
#endif
#define OWN_QUARTERS (4 / ITEMS_PER_REQUEST)

typedef struct {
  uint4 cells;
  uint2 others;
} Quarter;

typedef struct {
  Quarter quarters[REQUESTS_PER_ITEM][OWN_QUARTERS];
  int start[REQUESTS_PER_ITEM];
} FilterState;

typedef struct {
  int norms[GROUP_SIZE / ITEMS_PER_REQUEST * REQUESTS_PER_ITEM];
} FilterMemory;

// A warp reads 32 slots in a row as the 8 columns of a product, and its work-item i gets the sums of columns
// 2 (i % 4) and the next. This order makes those two neighbours in run i % 4.
uint SlotOf(uint run, uint bit, uint quarter) { return (bit / 2 * 8 + run % 4 * 2 + bit % 2) * 4 + quarter; }

int CellNorm(global const Record* record) {
  int norm = 0;
  for (uint word = 0; word < 8; ++word) {
    const uint cells = CellWord(record, word);
    norm = AddDot(HighLevels(cells), HighLevels(cells), AddDot(LowLevels(cells), LowLevels(cells), norm));
  }
  return norm;
}

// `usable` has the bits of the metrics that every candidate knows. No other counts in the bound.
uint PlaceOf(global const Tables* tables, global const Record* record, uint usable, uint metric) {
  const uint2 metrics = record->metrics;
  return (usable & KnownOf(metrics)) >> metric & 1 ? tables->places[metric][MetricOf(metrics, metric)] : 0;
}

uint4 LevelsOf(global const Record* record, uint quarter) {
  const uint first = CellWord(record, 2 * quarter);
  const uint second = CellWord(record, 2 * quarter + 1);
  return (uint4)(HighLevels(first), LowLevels(first), HighLevels(second), LowLevels(second));
}

void PackCandidate(global const Tables* tables, global const Record* candidates, uint usable, uint index,
                   global uint4* packed) {
  global const Record* candidate = candidates + index;
  global uint4* block = packed + (size_t)(index / 128) * BLOCK_VECTORS;
  const uint norm = CellNorm(candidate);
  for (uint quarter = 0; quarter < 4; ++quarter) {
    const uint slot = SlotOf(index / RUN, index % RUN, quarter);
    const uint last =
        quarter < 3 ? PlaceOf(tables, candidate, usable, 2 * quarter + 1) : norm / 127 << 16 | norm % 127 << 24;
    block[slot] = LevelsOf(candidate, quarter);
    ((global uint2*)(block + 512))[slot] = (uint2)(PlaceOf(tables, candidate, usable, 2 * quarter), last);
  }
}

uint TimesMinusTwo(uint bytes) { return as_uint(as_char4(bytes) * (char4)(-2)); }

uint RequestWord(global const Tables* tables, global const Record* request, uint usable, uint metric) {
  const uint digit_weights = 127 << 16 | 1 << 24;
  if (metric == METRICS) return digit_weights;
  if ((KnownOf(request->metrics) >> metric & 1) == 0) return 0;
  return TimesMinusTwo(PlaceOf(tables, request, usable, metric) & 0xFFFF) | digit_weights;
}

void LoadFilterTables(local FilterMemory* memory, global const Tables* tables) {}

// `own` is the request's place in this work-item, and `row` in the group.
void LoadRequest(FilterState* state, local FilterMemory* memory, global const Tables* tables,
                 global const Record* request, uint usable, uint own, uint row) {
#pragma unroll
  for (uint part = 0; part < OWN_QUARTERS; ++part) {
    const uint quarter = part + get_local_id(0) % ITEMS_PER_REQUEST;
    const uint4 levels = LevelsOf(request, quarter);
    state->quarters[own][part].cells =
        (uint4)(TimesMinusTwo(levels.x), TimesMinusTwo(levels.y), TimesMinusTwo(levels.z), TimesMinusTwo(levels.w));
    state->quarters[own][part].others = (uint2)(RequestWord(tables, request, usable, 2 * quarter),
                                                RequestWord(tables, request, usable, 2 * quarter + 1));
  }
  if (get_local_id(0) % ITEMS_PER_REQUEST != own % ITEMS_PER_REQUEST) return;
  int norm = CellNorm(request);
  for (uint metric = 0; metric < METRICS; ++metric) {
    const uint place = PlaceOf(tables, request, usable, metric);
    norm += (place >> 16 & 255) * 127 + (place >> 24);
  }
  memory->norms[row] = norm;
}

// From now on a pair need only survive if its score may be below `score`.
void SetThreshold(FilterState* state, local const FilterMemory* memory, global const Tables* tables, uint own, uint row,
                  uint score) {
  state->start[own] = memory->norms[row] - (int)((score * tables->units_per_1024 + 1023) / 1024);
}

Quarter CandidateQuarter(local const uint4* tile, uint run, uint slot) {
  local const uint4* block = tile + run / 4 * BLOCK_VECTORS;
  const Quarter quarter = {block[slot], ((local const uint2*)(block + 512))[slot]};
  return quarter;
}

#ifdef TENSOR_CORES

// 16 requests x 8 candidates x 32 bytes, by a whole warp. This work-item has 8 of the bytes of two requests and of one
// candidate, and gets the sums of those two requests with two candidates.
int4 AddProduct(uint2 upper, uint2 lower, uint2 candidate, int4 sums) {
  int a, b, c, d;
  __asm__ __volatile__(
      "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%11,%12,%13};"
      : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(candidate.x), "r"(candidate.y), "r"(sums.x),
        "r"(sums.y), "r"(sums.z), "r"(sums.w));
  return (int4)(a, b, c, d);
}

// Sets bit b of survivors[own] where that request must be scored against candidate b of the run.
void Filter(const FilterState* state, local const FilterMemory* memory, local const uint4* tile, uint run,
            uint* survivors) {
  __asm__ __volatile__("bar.warp.sync 0xFFFFFFFF;");
#pragma unroll
  for (int bit = RUN - 2; bit >= 0; bit -= 2) {
    const Quarter candidate = CandidateQuarter(tile, run, SlotOf(0, bit, 0) + get_local_id(0) % 32);
#pragma unroll
    for (uint own = 0; own < REQUESTS_PER_ITEM; own += 2) {
      const Quarter upper = state->quarters[own][0];
      const Quarter lower = state->quarters[own + 1][0];
      int4 sums = (int4)((int2)(state->start[own]), (int2)(state->start[own + 1]));
      sums = AddProduct(upper.cells.lo, lower.cells.lo, candidate.cells.lo, sums);
      sums = AddProduct(upper.cells.hi, lower.cells.hi, candidate.cells.hi, sums);
      sums = AddProduct(upper.others, lower.others, candidate.others, sums);
      survivors[own] = AppendSign(AppendSign(survivors[own], sums.y), sums.x);
      survivors[own + 1] = AppendSign(AppendSign(survivors[own + 1], sums.w), sums.z);
    }
  }
}

#else

int AddQuarter(Quarter request, Quarter candidate, int sum) {
  sum = AddDot(request.cells.x, candidate.cells.x, AddDot(request.cells.y, candidate.cells.y, sum));
  sum = AddDot(request.cells.z, candidate.cells.z, AddDot(request.cells.w, candidate.cells.w, sum));
  return AddDot(request.others.x, candidate.others.x, AddDot(request.others.y, candidate.others.y, sum));
}

void Filter(const FilterState* state, local const FilterMemory* memory, local const uint4* tile, uint run,
            uint* survivors) {
#pragma unroll 2
  for (int bit = RUN - 1; bit >= 0; --bit) {
    int sums[REQUESTS_PER_ITEM];
#pragma unroll
    for (uint quarter = 0; quarter < 4; ++quarter) {
      const Quarter candidate = CandidateQuarter(tile, run, SlotOf(run, bit, quarter));
#pragma unroll
      for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) {
        sums[own] = AddQuarter(state->quarters[own][quarter], candidate, quarter == 0 ? state->start[own] : sums[own]);
      }
    }
#pragma unroll
    for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) survivors[own] = AppendSign(survivors[own], sums[own]);
  }
}

#endif
