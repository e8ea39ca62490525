// What the GPU kernels share. A program is this file, one filter (gpu_dot.cl or gpu_table.cl), gpu_lists.cl, and then
// gpu_scan.cl.
//
// A filter gives a quick lower bound on the score of every pair. The scan works out the exact score of the few pairs
// whose bound could beat the best so far. So a filter's choices cost time at worst, and never change a result.
//
// Tunables:
//   GROUP_SIZE         work-items in a group: a multiple of 32
//   REQUESTS_PER_ITEM  requests that a work-item holds in registers

#define METRICS 7
#define RUN 32       // Candidates in a run: a filter answers for them with the bits of a word
#define NO_COST 511  // In each metric's costs, the place after the differences -255 to 255, which holds 0
#define ONES 0x01010101u
#define ROW_STEP (GROUP_SIZE / ITEMS_PER_REQUEST)
#define GROUP_REQUESTS (ROW_STEP * REQUESTS_PER_ITEM)  // At most 1,024
#define TILE (RUN * ITEMS_PER_REQUEST)                 // Candidates that a group holds in local memory

// A record. In a candidate, `limit` holds its id.
typedef struct {
  uint4 cells[2];
  uint2 metrics;  // Seven bytes, then `known`
  uint classes_and_bound;
  uint limit;
} __attribute__((aligned(16))) Record;

// As DeviceTables in engine/opencl/gpu_tables.h, which explains it.
typedef struct {
  ushort cell[256];
  ushort metrics[METRICS][NO_COST + 1];
  uint places[METRICS][256];
  uint level_bits[16];
  int request_terms[16];
  int candidate_terms[16];
  uint bit_weight;
  uint square_weight;
  uint units_per_1024;
} Tables;

uint MetricOf(uint2 metrics, uint metric) { return (metric < 4 ? metrics.x : metrics.y) >> metric % 4 * 8 & 255; }

// Bit m is set where metric m is known.
uint KnownOf(uint2 metrics) { return metrics.y >> 24 & 127; }

// Eight cells: word 0 to 7 of a record.
uint CellWord(global const Record* record, uint word) { return ((global const uint*)record)[word]; }

// Cells are taken in the order of their bits, which serves as well as any.
uint LevelOf(global const Record* record, uint cell) { return CellWord(record, cell / 8) >> cell % 8 * 4 & 15; }

uint HighLevels(uint word) { return word >> 4 & 15 * ONES; }
uint LowLevels(uint word) { return word & 15 * ONES; }

// `sum` plus the dot product of four signed bytes with four.
int AddDot(uint left, uint right, int sum) {
#ifdef NVIDIA_PTX
  __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(left), "r"(right));
  return sum;
#else
  const int4 products = convert_int4(as_char4(left)) * convert_int4(as_char4(right));
  return sum + products.x + products.y + products.z + products.w;
#endif
}

// Shifts `bits` up, and puts the sign of `value` at the bottom.
uint AppendSign(uint bits, int value) {
#ifdef NVIDIA_PTX
  __asm__("shf.l.wrap.b32 %0, %1, %0, 1;" : "+r"(bits) : "r"(value));
  return bits;
#else
  return bits << 1 | (uint)value >> 31;
#endif
}

// With e = 16 + q - c, from 1 to 31, no byte borrows from the next; e | 0xE0 is e - 32 as a signed byte; and
// (q - c)^2 = e (e - 32) + 256.
int AddSquares(uint request_levels, uint candidate_levels, int sum) {
  const uint raised = request_levels + 16 * ONES - candidate_levels;
  return AddDot(raised, raised | 0xE0 * ONES, sum + 4 * 256);
}

// Each byte of `places` is a request's level times 16, plus a candidate's.
uint CostOfFour(local const ushort* cell, uint places) {
  return cell[places & 255] + cell[places >> 8 & 255] + cell[places >> 16 & 255] + cell[places >> 24];
}

// The score of the contract. `cell` is a copy of tables->cell.
uint ExactScore(global const Tables* tables, local const ushort* cell, const Record* request, const Record* candidate) {
  const uint q[8] = {request->cells[0].x, request->cells[0].y, request->cells[0].z, request->cells[0].w,
                     request->cells[1].x, request->cells[1].y, request->cells[1].z, request->cells[1].w};
  const uint c[8] = {candidate->cells[0].x, candidate->cells[0].y, candidate->cells[0].z, candidate->cells[0].w,
                     candidate->cells[1].x, candidate->cells[1].y, candidate->cells[1].z, candidate->cells[1].w};
  uint score = 0;
  if (tables->square_weight != 0) {
#pragma unroll
    for (uint word = 0; word < 8; ++word) {
      score = AddSquares(HighLevels(q[word]), HighLevels(c[word]), score);
      score = AddSquares(LowLevels(q[word]), LowLevels(c[word]), score);
    }
    score *= tables->square_weight;
  } else {
#pragma unroll
    for (uint word = 0; word < 8; ++word) {
      score += CostOfFour(cell, HighLevels(q[word]) << 4 | HighLevels(c[word]));
      score += CostOfFour(cell, LowLevels(q[word]) << 4 | LowLevels(c[word]));
    }
  }
  const uint known = KnownOf(request->metrics) & KnownOf(candidate->metrics);
#pragma unroll
  for (uint metric = 0; metric < METRICS; ++metric) {
    const uint difference = 255 + MetricOf(request->metrics, metric) - MetricOf(candidate->metrics, metric);
    score += tables->metrics[metric][known >> metric & 1 ? difference : NO_COST];
  }
  return score;
}
