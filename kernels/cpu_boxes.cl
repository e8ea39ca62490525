// Bounds: the least that requests can score against anything in a box. Sums saturate in bytes, which can only lower a
// bound. For many requests, a vector holds the same cell of 64 of them, and the box's range for that cell picks a row
// of least costs. For a single one, a vector holds the same cell of 32 boxes, and the request's level picks the rows.

#define BLOCK 64
#define TILE_BOXES (LANES / 16)
#define BYTE_CELLS 8  // Cells that are summed in a byte

// BLOCK requests. The first half of them are in the even bytes and the second half in the odd, to widen in order.
typedef struct {
  Bytes64 levels[64];
  Bytes64 low[METRICS];  // An unknown metric spans 0 to 255
  Bytes64 high[METRICS];
} Block;

// Bounds by box and by request: those of the quiet cells and the metrics, and those of everything.
typedef struct {
  global ushort* quiet;
  global ushort* whole;
  size_t stride;
} Bounds;

#define ZIP_FOUR(first) first, first + 64, first + 1, first + 65, first + 2, first + 66, first + 3, first + 67
#define ZIP_EIGHT(first) ZIP_FOUR(first), ZIP_FOUR(first + 4)
#define ZIP(first) ZIP_EIGHT(first), ZIP_EIGHT(first + 16), ZIP_EIGHT(first + 32), ZIP_EIGHT(first + 48)

// One of the three 16-byte parts of the requests in `slots`, with a vector for each of its bytes.
INLINE void Transpose(global const Record* requests, global const ushort* slots, uint part, Bytes64* rows) {
#define PART(byte) (((global const RecordThird*)(requests + slots[(byte) % 2 * WIDTH + (byte) / 2]))[part])
#define TWO_PARTS(byte) JOIN(PART(byte), PART(byte + 16))
#pragma unroll
  for (uint row = 0; row < 16; ++row) rows[row] = JOIN_BYTES(TWO_PARTS(row), TWO_PARTS(row + 32));
  // Four perfect shuffles transpose 16 x 16.
#pragma unroll
  for (uint round = 0; round < 4; ++round) {
    Bytes64 zipped[16];
#pragma unroll
    for (uint row = 0; row < 8; ++row) {
      zipped[2 * row] = __builtin_shufflevector(rows[row], rows[row + 8], ZIP(0));
      zipped[2 * row + 1] = __builtin_shufflevector(rows[row], rows[row + 8], ZIP(8));
    }
#pragma unroll
    for (uint row = 0; row < 16; ++row) rows[row] = zipped[row];
  }
}

OUTLINE void MakeBlock(global const Record* requests, global const ushort* slots, Block* block) {
  Bytes64 rows[16];
#pragma unroll 1
  for (uint part = 0; part < 2; ++part) {
    Transpose(requests, slots, part, rows);
#pragma unroll
    for (uint row = 0; row < 16; ++row) {
      block->levels[32 * part + 2 * row] = rows[row] >> (uchar)4;
      block->levels[32 * part + 2 * row + 1] = rows[row] & (uchar)15;
    }
  }
  Transpose(requests, slots, 2, rows);
#pragma unroll
  for (uint metric = 0; metric < METRICS; ++metric) {
    const Bytes64 unknown = AS(Bytes64, (rows[METRICS] & (uchar)(1 << metric)) == (uchar)0);
    block->low[metric] = rows[metric] & ~unknown;
    block->high[metric] = rows[metric] | unknown;
  }
}

// A gap in a metric costs at least near[gap] + FAR_UNIT x far[gap / 4], with each index held to 15.
INLINE void CostOfGaps(global const Costs* costs, uint metric, Bytes64 gaps, Bytes64* near, Bytes64* far) {
  const Bytes64 near_cost = LookUp(&costs->gaps[metric][0], MIN(gaps, (Bytes64)15));
  const Bytes64 far_cost = LookUp(&costs->gaps[metric][1], MIN(gaps, (Bytes64)63) >> (uchar)2);
  *near = ADD_SAT(*near, near_cost);
  *far = ADD_SAT(*far, far_cost);
}

// Adds bytes to the sums of the even and the odd ones. The first of those also gets 256 x the odd, modulo 65,536.
INLINE void AddBytes(Words* sums, Bytes64 bytes, const ushort unit) {
  sums[0] += AS(Words, bytes) * unit;
  sums[1] += (AS(Words, bytes) >> (ushort)8) * unit;
}

INLINE void AddCells(global const Costs* costs, const Block* block, global const Boxes* boxes, uint part, size_t box,
                     Words (*sums)[2]) {
#pragma unroll 1
  for (size_t first = 0; first < 32; first += BYTE_CELLS) {
    Bytes64 bytes[TILE_BOXES] = {0};
#pragma unroll
    for (size_t cell = 0; cell < BYTE_CELLS; ++cell) {
      const Bytes64 levels = block->levels[boxes->order[part][first + cell]];
      FOR_TILE(b, TILE_BOXES) {
        const Bytes64 cost = LookUp(RowsAt(costs->floors, boxes->floors[part][first + cell][box + b]), levels);
        bytes[b] = ADD_SAT(bytes[b], cost);
      }
    }
    FOR_TILE(b, TILE_BOXES) AddBytes(sums[b], bytes[b], 1);
  }
}

INLINE void AddMetrics(global const Costs* costs, const Block* block, global const Boxes* boxes, size_t box,
                       Words (*sums)[2]) {
  Bytes64 near[TILE_BOXES] = {0};
  Bytes64 far[TILE_BOXES] = {0};
#pragma unroll 1
  for (size_t metric = 0; metric < costs->metric_count; ++metric) {
    FOR_TILE(b, TILE_BOXES) {
      const Bytes64 above = SUB_SAT((Bytes64)boxes->low[metric][box + b], block->high[metric]);
      const Bytes64 below = SUB_SAT(block->low[metric], (Bytes64)boxes->high[metric][box + b]);
      CostOfGaps(costs, metric, above | below, near + b, far + b);
    }
  }
  FOR_TILE(b, TILE_BOXES) {
    AddBytes(sums[b], near[b], 1);
    AddBytes(sums[b], far[b], FAR_UNIT);
  }
}

// For the first `count` boxes, and a few more.
OUTLINE void BoundBlock(global const Costs* costs, const Block* block, global const Boxes* boxes, uint count,
                        const Bounds* bounds, uint first) {
  const ushort unit = costs->floor_unit;
  for (size_t box = 0; box < count; box += TILE_BOXES) {
    Words sums[TILE_BOXES][2] = {0};
    AddMetrics(costs, block, boxes, box, sums);
#pragma unroll 1
    for (int part = QUIET; part >= LIVELY; --part) {
      AddCells(costs, block, boxes, part, box, sums);
      global ushort* out = (part == QUIET ? bounds->quiet : bounds->whole) + first;
      FOR_TILE(b, TILE_BOXES) {
        Words sides[2] = {sums[b][0] - (sums[b][1] << (ushort)8), sums[b][1]};
        Scale(sides, 2, unit);
        FOR_TILE(side, 2)((global Words*)(out + (box + b) * bounds->stride))[side] = sides[side];
      }
    }
  }
}

INLINE Words BoundMetrics(global const Costs* costs, global const Record* request, global const Boxes* boxes) {
  Bytes64 near = 0;
  Bytes64 far = 0;
#pragma unroll 1
  for (uint metric = 0; metric < costs->metric_count; ++metric) {
    const Bytes32 value = request->metrics[metric];
    const Bytes32 low = *(global const Bytes32*)boxes->low[metric];
    const Bytes32 high = *(global const Bytes32*)boxes->high[metric];
    const Bytes32 gaps = (SUB_SAT(low, value) | SUB_SAT(value, high)) & (uchar)(-(request->known >> metric & 1));
    CostOfGaps(costs, metric, JOIN_BYTES(gaps, gaps), &near, &far);
  }
  return CONVERT(Words, near.lo) + CONVERT(Words, far.lo) * (ushort)FAR_UNIT;
}

OUTLINE void BoundRequest(global const Costs* costs, global const Record* request, global const Boxes* boxes,
                          const Bounds* bounds, uint place) {
  Words sums = BoundMetrics(costs, request, boxes);
#pragma unroll 1
  for (int part = QUIET; part >= LIVELY; --part) {
    const Bytes32 levels = LevelsOf(request, *(global const Bytes32*)boxes->order[part]);
#pragma unroll 1
    for (size_t first = 0; first < 32; first += BYTE_CELLS) {
      Bytes64 bytes = 0;
#pragma unroll
      for (size_t cell = 0; cell < BYTE_CELLS; ++cell) {
        const Bytes64 cost = LookUp(costs->sides + ((const volatile uchar*)&levels)[first + cell],
                                    *(global const Bytes64*)boxes->ends[part][first + cell]);
        bytes = ADD_SAT(bytes, cost);
      }
      sums += CONVERT(Words, __builtin_shufflevector(bytes, bytes, SIXTEEN(0), SIXTEEN(32))) +
              CONVERT(Words, __builtin_shufflevector(bytes, bytes, SIXTEEN(16), SIXTEEN(48)));
    }
    Words scaled = sums;
    Scale(&scaled, 1, costs->floor_unit);
    global ushort* out = (part == QUIET ? bounds->quiet : bounds->whole) + place;
    const size_t stride = bounds->stride;
#pragma unroll
    for (uint box = 0; box < WIDTH; ++box, out += stride) *out = ((const volatile ushort*)&scaled)[box];
  }
}
