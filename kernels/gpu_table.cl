// The filter that looks costs up: for any model, on any device. gpu_dot.cl describes the functions.
//
// One look-up serves two candidates: pair_costs[16 x first's level + second's level][request's level] holds a cost in
// each half. All work-items read the same row of 16 words, so no two meet in a bank. Costs are cut off at 1,023, so
// that 64 of them fit a half; below that, the bound is the score itself.
//
// A run of 32 candidates is 160 uint4, of ushorts: for each cell, the byte offsets of the rows of its 16 pairs; then
// for each metric, 255 less each candidate's value, or NO_COST for one that does not know it.

#define VECTORS_PER_CANDIDATE 5
#define RUN_VECTORS (RUN * VECTORS_PER_CANDIDATE)
#define ITEMS_PER_REQUEST 1
#define ITEMS_IN_STEP 1

typedef struct {
  global const Record* requests[REQUESTS_PER_ITEM];
  int threshold[REQUESTS_PER_ITEM];
} FilterState;

typedef struct {
  uint pair_costs[256 * 16];
  ushort metrics[METRICS][NO_COST + 1];
} FilterMemory;

void PackCandidate(global const Tables* tables, global const Record* candidates, uint usable, uint index,
                   global uint4* packed) {
  global ushort* run = (global ushort*)(packed + (size_t)(index / RUN) * RUN_VECTORS);
  global const Record* candidate = candidates + index;
  for (uint cell = 0; cell < 64 && index % 2 == 0; ++cell) {
    run[cell * 16 + index % RUN / 2] = (LevelOf(candidate, cell) * 16 + LevelOf(candidate + 1, cell)) * 64;
  }
  for (uint metric = 0; metric < METRICS; ++metric) {
    const bool known = KnownOf(candidate->metrics) >> metric & 1;
    run[64 * 16 + metric * RUN + index % RUN] = known ? 255 - MetricOf(candidate->metrics, metric) : NO_COST;
  }
}

void LoadFilterTables(local FilterMemory* memory, global const Tables* tables) {
  for (uint place = get_local_id(0); place < 256 * 16; place += GROUP_SIZE) {
    global const ushort* costs = tables->cell + place % 16 * 16;
    memory->pair_costs[place] = min((uint)costs[place / 256], 1023u) | min((uint)costs[place / 16 % 16], 1023u) << 16;
  }
  for (uint place = get_local_id(0); place < METRICS * (NO_COST + 1); place += GROUP_SIZE) {
    memory->metrics[place / (NO_COST + 1)][place % (NO_COST + 1)] =
        tables->metrics[place / (NO_COST + 1)][place % (NO_COST + 1)];
  }
}

void LoadRequest(FilterState* state, local FilterMemory* memory, global const Tables* tables,
                 global const Record* request, uint usable, uint own, uint row) {
  state->requests[own] = request;
}

void SetThreshold(FilterState* state, local const FilterMemory* memory, global const Tables* tables, uint own, uint row,
                  uint score) {
  state->threshold[own] = score;
}

// Ushort 0 to 7 of a vector.
uint HalfOf(uint4 vector, uint place) {
  const uint2 words = place < 4 ? vector.lo : vector.hi;
  return (place % 4 < 2 ? words.x : words.y) >> place % 2 * 16 & 0xFFFF;
}

void AddCells(const FilterState* state, local const FilterMemory* memory, local const uint4* rows,
              uint sums[REQUESTS_PER_ITEM][RUN / 2]) {
#pragma unroll 1
  for (uint word = 0; word < 8; ++word) {
    uint levels[REQUESTS_PER_ITEM];
#pragma unroll
    for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) levels[own] = CellWord(state->requests[own], word);
#pragma unroll 2
    for (uint cell = 0; cell < 8; ++cell, rows += 2) {
      const uint4 offsets[2] = {rows[0], rows[1]};
#pragma unroll
      for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) {
        local const uchar* column = (local const uchar*)(memory->pair_costs + (levels[own] >> cell * 4 & 15));
#pragma unroll
        for (uint pair = 0; pair < RUN / 2; ++pair) {
          sums[own][pair] += *(local const uint*)(column + HalfOf(offsets[pair / 8], pair % 8));
        }
      }
    }
  }
}

void Filter(const FilterState* state, local const FilterMemory* memory, local const uint4* tile, uint* survivors) {
  uint sums[REQUESTS_PER_ITEM][RUN / 2] = {{0}};
  AddCells(state, memory, tile, sums);

  local const uint4* values = tile + 128;
#pragma unroll
  for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) {
    int excess[RUN];
#pragma unroll
    for (uint bit = 0; bit < RUN; ++bit) {
      excess[bit] = (int)(sums[own][bit / 2] >> bit % 2 * 16 & 0xFFFF) - state->threshold[own];
    }
    const uint2 metrics = state->requests[own]->metrics;
#pragma unroll 1
    for (uint metric = 0; metric < METRICS; ++metric) {
      if ((KnownOf(metrics) >> metric & 1) == 0) continue;
      const uint value = MetricOf(metrics, metric);
#pragma unroll
      for (uint bit = 0; bit < RUN; ++bit) {
        excess[bit] +=
            memory->metrics[metric][min(value + HalfOf(values[metric * 4 + bit / 8], bit % 8), (uint)NO_COST)];
      }
    }
#pragma unroll
    for (int bit = RUN - 1; bit >= 0; --bit) survivors[own] = AppendSign(survivors[own], excess[bit]);
  }
}
