// The search for Hamming distance. Boxes skip nothing among codes, so it is a plain scan, but bit-sliced: a vector
// holds one bit of each of 8 x LANES candidates, which stand in order of index.
//
// The distance is |q| + |c| - 2 |q & c|. So only the vectors where the request has a one are added, to a counter that
// starts at half the candidate's count of zeros. Under a tight bound, the first PREFIX bits alone rule out nearly every
// block.

#define SEARCHES_ALONE  // It needs none of the sieve's files
#define PREFIX 112
#define PREFIX_BOUND 34  // Three in 100,000 random prefixes are nearer than this
#define ZERO_PLANE 256

typedef VECTOR(uint, LANES / 4) Bits;

typedef struct {
  Bits prefix_zeros[9];  // The binary digits of a count
  Bits planes[ZERO_PLANE + 1];
  Bits zeros[9];
} Codes;

// Where the request's ones are, as offsets into the planes, padded with the plane of zeros to a multiple of 8.
typedef struct {
  ushort count;
  ushort offsets[256];
} Ones;

typedef struct {
  Query queries[MAX_SLOTS];
  Ones prefix_ones[MAX_SLOTS];
  Ones ones[MAX_SLOTS];
} Scratch;

INLINE uint ScoreCells(global const Costs* costs, Bytes32 request, Bytes32 candidate) {
  const ulong4 differing = AS(ulong4, request ^ candidate);
  return popcount(differing.x) + popcount(differing.y) + popcount(differing.z) + popcount(differing.w);
}

OUTLINE void FindOnes(global const Record* request, uint length, global Ones* ones) {
  uint count = 0;
  for (uint bit = 0; bit < length; ++bit) {
    ones->offsets[count] = bit * LANES;
    count += request->cells[bit / 32] >> bit % 32 & 1;
  }
  ones->count = count;
  for (; count % 8 != 0; ++count) ones->offsets[count] = ZERO_PLANE * LANES;
}

// A full adder in every bit: adds `left` and `right` into `sum`, and returns the carries.
INLINE Bits AddBits(Bits* sum, Bits left, Bits right) {
#if LANES == 64 && NATIVE
  typedef int Ints __attribute__((vector_size(64)));
  const Ints before = AS(Ints, *sum);
  *sum = AS(Bits, __builtin_ia32_pternlogd512_mask(before, AS(Ints, left), AS(Ints, right), 0x96, -1));
  return AS(Bits, __builtin_ia32_pternlogd512_mask(AS(Ints, left), AS(Ints, right), before, 0xE8, -1));
#else
  const Bits odd = left ^ right;
  const Bits carries = (left & right) | (odd & *sum);
  *sum ^= odd;
  return carries;
#endif
}

INLINE Bits AddFour(Bits* digits, global const Bits* planes, global const ushort* offsets) {
#define PLANE(n) (*(global const Bits*)((global const uchar*)planes + offsets[n]))
  const Bits first = AddBits(&digits[0], PLANE(0), PLANE(1));
  return AddBits(&digits[1], first, AddBits(&digits[0], PLANE(2), PLANE(3)));
}

INLINE Bits AddEight(Bits* digits, global const Bits* planes, global const ushort* offsets) {
  const Bits first = AddFour(digits, planes, offsets);
  return AddBits(&digits[2], first, AddFour(digits, planes, offsets + 4));
}

INLINE void Carry(Bits* digits, const uint first, const uint end, Bits carries) {
#pragma unroll
  for (uint digit = first; digit < end; ++digit) {
    digits[digit] ^= carries;
    carries &= ~digits[digit];
  }
}

// The candidates whose first `length` bits differ from the request's in fewer than `bound` places.
INLINE Bits Nearer(global const Bits* planes, global const Bits* zeros, global const Ones* ones, const uint length,
                   uint bound) {
  // The counter is zeros + 2 |q & c|, which is length + |q| - distance.
  const uint digit_count = length < 128 ? 8 : 10;
  Bits digits[10];
#pragma unroll
  for (uint digit = 0; digit < digit_count; ++digit) digits[digit] = digit < 9 ? zeros[digit] : 0;
  const uint count = ones->count;
  uint done = 0;
#pragma unroll 1
  for (; done + 8 < count; done += 16) {
    const Bits first = AddEight(digits + 1, planes, ones->offsets + done);
    Carry(digits, 5, digit_count, AddBits(&digits[4], first, AddEight(digits + 1, planes, ones->offsets + done + 8)));
  }
  if (done < count) Carry(digits, 4, digit_count, AddEight(digits + 1, planes, ones->offsets + done));
  // The carry out of counter + ~needed + 1.
  const uint needed = max((int)(length + count + 1 - bound), 0);
  Bits reaching = UINT_MAX;
#pragma unroll
  for (uint digit = 0; digit < digit_count; ++digit) {
    reaching = AddBits(&digits[digit], reaching, (Bits)((needed >> digit & 1) - 1));
  }
  return reaching;
}

OUTLINE void SearchBlock(Scan* scan, global const Scratch* scratch, global const Codes* block, uint first, uint slot) {
  const uint bound = ScoreIn(scratch->queries[slot].worst);
  const Bits nearer = Nearer(block->planes, block->zeros, scratch->ones + slot, 256, bound);
  if (__builtin_reduce_or(nearer) == 0) return;
  const Bytes32 request = *(global const RecordCells*)scan->requests[scan->first + slot].cells;
  for (uint lane = 0; lane < LANES / 4; ++lane) {
    for (uint bits = nearer[lane]; bits != 0; bits &= bits - 1) {
      const uint index = first + 32 * lane + __builtin_ctz(bits);
      if (index >= scan->launch.entries) return;
      Offer(scan, slot, index,
            ScoreCells(scan->costs, request, *(global const RecordCells*)scan->records[index].cells));
    }
  }
}

OUTLINE void Search(Scan* scan, global Scratch* scratch) {
  for (uint slot = 0; slot < scan->slots; ++slot) {
    FindOnes(scan->requests + scan->first + slot, PREFIX, scratch->prefix_ones + slot);
    FindOnes(scan->requests + scan->first + slot, 256, scratch->ones + slot);
    scan->pairs += scratch->queries[slot].end;
  }
  global const Codes* block = scan->tiles;
  for (uint first = 0; first < scan->launch.entries && !GivenUp(scan); first += 8 * LANES, ++block) {
    for (uint slot = 0; slot < scan->slots; ++slot) {
      if (first >= scratch->queries[slot].end) continue;
      // Each request fetches a little of the next block's prefix.
      __builtin_prefetch((const char*)(size_t)(block + 1) + slot % ((9 + PREFIX) * LANES / 64) * 64);
      const uint bound = ScoreIn(scratch->queries[slot].worst);
      if (bound > PREFIX_BOUND ||
          __builtin_reduce_or(Nearer(block->planes, block->prefix_zeros, scratch->prefix_ones + slot, PREFIX, bound))) {
        SearchBlock(scan, scratch, block, first, slot);
      }
    }
  }
}
