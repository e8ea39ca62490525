// Bounds: the least that requests can score against anything in a box. A vector holds the same cell of LANES requests,
// and the box's range for that cell picks a row of least costs, so one shuffle serves them all, whatever the model.
// Sums saturate in bytes, which can only lower a bound.

#define TILE_BOXES 4

typedef VECTOR(ushort, LANES / 2) HalfWords;
typedef VECTOR(uint, LANES / 4) Fours;

// LANES requests. The first half of them are in the even bytes and the second half in the odd, to widen in order.
typedef struct {
  Bytes levels[64];
  Bytes low[METRICS];  // An unknown metric spans 0 to 255
  Bytes high[METRICS];
} Block;

typedef struct {
  HalfWords even;
  HalfWords odd;
} Bounds;

#define ZIP_FOUR(first) \
  first, first + LANES, first + 1, first + 1 + LANES, first + 2, first + 2 + LANES, first + 3, first + 3 + LANES
#define ZIP_EIGHT(first) ZIP_FOUR(first), ZIP_FOUR(first + 4)
#if LANES == 32
#define ZIP(first) ZIP_EIGHT(first), ZIP_EIGHT(first + 16)
#else
#define ZIP(first) ZIP_EIGHT(first), ZIP_EIGHT(first + 16), ZIP_EIGHT(first + 32), ZIP_EIGHT(first + 48)
#endif

// One of the three 16-byte parts of the requests in `slots`, with a vector for each of its bytes.
INLINE void Transpose(global const Record* requests, global const ushort* slots, uint part, Bytes* rows) {
#define PART(byte) (((global const uchar16*)(requests + slots[(byte) % 2 * (LANES / 2) + (byte) / 2]))[part])
#define TWO_PARTS(byte) __builtin_shufflevector(PART(byte), PART(byte + 16), THIRTY_TWO(0))
#pragma unroll
  for (uint row = 0; row < 16; ++row) {
#if LANES == 32
    rows[row] = TWO_PARTS(row);
#else
    rows[row] = __builtin_shufflevector(TWO_PARTS(row), TWO_PARTS(row + 32), THIRTY_TWO(0), THIRTY_TWO(32));
#endif
  }
  // Four perfect shuffles transpose 16 x 16.
#pragma unroll
  for (uint round = 0; round < 4; ++round) {
    Bytes zipped[16];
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
  Bytes rows[16];
#pragma unroll 1
  for (uint part = 0; part < 2; ++part) {
    Transpose(requests, slots, part, rows);
#pragma unroll
    for (uint row = 0; row < 16; ++row) {
      block->levels[PLACE_OF_CELL(32 * part + 2 * row)] = rows[row] >> (uchar)4;
      block->levels[PLACE_OF_CELL(32 * part + 2 * row + 1)] = rows[row] & (uchar)15;
    }
  }
  Transpose(requests, slots, 2, rows);
#pragma unroll
  for (uint metric = 0; metric < METRICS; ++metric) {
    const Bytes unknown = AS(Bytes, (rows[METRICS] & (uchar)(1 << metric)) == (uchar)0);
    block->low[metric] = rows[metric] & ~unknown;
    block->high[metric] = rows[metric] | unknown;
  }
}

INLINE void AddBytes(Bounds* bounds, Bytes bytes, const ushort shift) {
  bounds->even = ADD_SAT(bounds->even, (AS(HalfWords, bytes) & (ushort)255) << shift);
  bounds->odd = ADD_SAT(bounds->odd, AS(HalfWords, bytes) >> (ushort)8 << shift);
}

INLINE void AddGapPart(global const Costs* costs, const Bytes* gaps, const uint part, const uchar shift,
                       Bounds* bounds) {
  Bytes sum = 0;
#pragma unroll
  for (uint metric = 0; metric < METRICS; ++metric) {
    const Bytes cost = LookUp(costs->gaps[metric][part], MIN(gaps[metric] >> shift, (Bytes)15));
    sum = ADD_SAT(sum, cost);
  }
  AddBytes(bounds, sum, 4 * part);
}

// A gap in a metric costs at least ones[gap] + 16 x sixteens[gap / 2] + 256 x hundreds[gap / 8], each index held to 15.
// The hundreds are for gaps past 31, and count only with `far`.
INLINE void AddGaps(global const Costs* costs, const Bytes* gaps, bool far, Bounds* bounds) {
  AddGapPart(costs, gaps, 0, 0, bounds);
  AddGapPart(costs, gaps, 1, 1, bounds);
  if (far) AddGapPart(costs, gaps, 2, 3, bounds);
}

// Writes the block's bounds for each of TILE_BOXES boxes, MAX_SLOTS apart.
OUTLINE void BoundBoxes(global const Costs* costs, const Block* block, global const Box* boxes, bool far,
                        global ushort* out) {
  Bounds sums[TILE_BOXES] = {0};  // `even` also has 256 x the odd bytes, modulo 65,536
#pragma unroll 1
  for (uint first = 0; first < 64; first += 4) {
#pragma unroll
    for (uint box = 0; box < TILE_BOXES; ++box) {
      Bytes four = 0;
#pragma unroll
      for (uint place = first; place < first + 4; ++place) {
        const Bytes cost = LookUp(costs->floors[0] + boxes[box].rows[place], block->levels[place]);
        four = ADD_SAT(four, cost);
      }
      sums[box].even += AS(HalfWords, four);
      sums[box].odd += AS(HalfWords, four) >> (ushort)8;
    }
  }
  const ushort unit = costs->floor_unit;
#pragma unroll
  for (uint box = 0; box < TILE_BOXES; ++box) {
    Bounds bounds = {sums[box].even - (sums[box].odd << (ushort)8), sums[box].odd};
    if (unit != 1) {
      const HalfWords most = (ushort)(NEVER / unit);
      bounds = (Bounds){MIN(bounds.even, most) * unit, MIN(bounds.odd, most) * unit};
    }
    if (costs->has_metrics) {
      Bytes gaps[METRICS];
#pragma unroll
      for (uint metric = 0; metric < METRICS; ++metric) {
        gaps[metric] = SUB_SAT(AS(Bytes, (Fours)boxes[box].low[metric]), block->high[metric]) |
                       SUB_SAT(block->low[metric], AS(Bytes, (Fours)boxes[box].high[metric]));
      }
      AddGaps(costs, gaps, far, &bounds);
    }
    *(global Bounds*)(out + box * ROW_SLOTS) = bounds;
  }
}
