// The plain scan for Hamming distance, bit-sliced: a vector holds one bit of each of 8 x LANES candidates.
//
// Candidates stand in order of index, in blocks of 265 vectors: the 256 bits of their cells; zeros; and the 8 bits of
// half their count of zero bits, rounded up. The distance is |q| + |c| - 2 |q & c|, so a counter that starts at that
// half and adds the vectors where the request has a one ends at no less than (256 + |q| - distance) / 2.

#define ZERO_PLANE 256

typedef struct {
  Longs planes[ZERO_PLANE + 1];
  Longs halves[8];
} Block;

// Where the request's ones are, as offsets into a block, padded with the zeros to a multiple of 16.
typedef struct {
  uint count;
  ushort offsets[256];
} Ones;

INLINE uint BreakEven(uint leaves) { return leaves / 8; }

// A full adder in every bit: adds `left` and `right` into `sum`, and returns the carries.
INLINE Longs AddBits(Longs* sum, Longs left, Longs right) {
  const Longs odd = left ^ right;
  const Longs carries = (left & right) | (odd & *sum);
  *sum ^= odd;
  return carries;
}

INLINE Longs AddFour(Longs* digits, global const Block* block, const ushort* offsets) {
#define PLANE(n) (*(global const Longs*)((global const uchar*)block + offsets[n]))
  const Longs first = AddBits(&digits[0], PLANE(0), PLANE(1));
  return AddBits(&digits[1], first, AddBits(&digits[0], PLANE(2), PLANE(3)));
}

INLINE Longs AddEight(Longs* digits, global const Block* block, const ushort* offsets) {
  const Longs first = AddFour(digits, block, offsets);
  return AddBits(&digits[2], first, AddFour(digits, block, offsets + 4));
}

// The candidates whose counters reach `needed`, which is from 0 to 511.
INLINE Longs Reaching(global const Block* block, const Ones* ones, uint needed) {
  Longs digits[9];
#pragma unroll
  for (uint digit = 0; digit < 9; ++digit) digits[digit] = digit < 8 ? block->halves[digit] : 0;
  for (uint done = 0; done < ones->count; done += 16) {
    const Longs first = AddEight(digits, block, ones->offsets + done);
    Longs carries = AddBits(&digits[3], first, AddEight(digits, block, ones->offsets + done + 8));
#pragma unroll
    for (uint digit = 4; digit < 9; ++digit) carries = AddBits(&digits[digit], carries, 0);
  }
  // The carry out of counter + ~needed + 1.
  Longs reaching = UINT_MAX;
#pragma unroll
  for (uint digit = 0; digit < 9; ++digit) {
    reaching = AddBits(&digits[digit], reaching, (Longs)((needed >> digit & 1) - 1));
  }
  return reaching;
}

static void ScanAll(const Scan* scan, Pending* pending, Query* queries, uint count) {
  Ones ones[SCAN_REQUESTS];
  for (uint r = 0; r < count; ++r) {
    ones[r].count = 0;
    for (uint word = 0; word < 4; ++word) {
      for (ulong bits = scan->requests[queries[r].position].cells[word]; bits != 0; bits &= bits - 1) {
        ones[r].offsets[ones[r].count++] = (64 * word + __builtin_ctzl(bits)) * LANES;
      }
    }
    for (uint pad = ones[r].count; pad % 16 != 0; ++pad) ones[r].offsets[pad] = ZERO_PLANE * LANES;
  }
  global const Block* block = (global const Block*)scan->planes;
  for (uint first = 0; first < scan->launch.entries; first += 8 * LANES, ++block) {
    for (uint r = 0; r < count; ++r) {
      Query* query = &queries[r];
      const Longs reaching = Reaching(block, &ones[r], max(257 + (int)ones[r].count - Ceiling(query), 0) / 2);
      if (__builtin_reduce_or(reaching) == 0) continue;
      const uint end = min(query->end, scan->launch.entries);
      for (uint lane = 0; lane < LANES / 4; ++lane) {
        for (uint bits = reaching[lane]; bits != 0; bits &= bits - 1) {
          const uint index = first + 32 * lane + __builtin_ctz(bits);
          if (index >= end || (scan->records[index].classes & query->classes) == 0) continue;
          uint distance = 0;
          for (uint word = 0; word < 4; ++word) {
            distance += popcount(scan->records[index].cells[word] ^ scan->requests[query->position].cells[word]);
          }
          if (KeyOf(distance, index) < query->worst) Offer(scan, pending, query, index);
        }
      }
    }
  }
}
