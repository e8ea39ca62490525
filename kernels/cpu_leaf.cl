// Scoring a leaf for all the requests that need it, in two steps. The cells alone rule out most of them. The others
// are set aside without a branch, and get their exact scores in the second step.

#define MAX_WINDOWS (METRICS * (WINDOW < 16 ? WIDTH : 256 / WINDOW))

typedef struct {
  Query queries[MAX_SLOTS];
  Factors factors[MAX_SLOTS];
  ushort norms[MAX_SLOTS];
  List all;                   // Every request; its boxes are branches
  List branch;                // Those that visit one branch; its boxes are leaves
  Words sums[MAX_SLOTS + 1];  // Of those that pass the first step
  ushort passed[MAX_SLOTS + 1];
} Scratch;

// A leaf's values of a metric lie close together, so their costs for a request are neighbours in the model's table.
// One or two windows of the table hold them all, and a shuffle looks up a window.
typedef struct {
  Words places[MAX_WINDOWS];
  ushort starts[MAX_WINDOWS];  // In Costs::metrics, less the request's own start
  uchar metrics[MAX_WINDOWS];
  uint count;
} Windows;

INLINE void FindWindows(global const Leaf* leaf, Windows* windows) {
  const Words known = CONVERT(Words, *(global const Bytes32*)leaf->known);
  uint count = 0;
  for (uint metric = 0; metric < METRICS; ++metric) {
    const Words values = CONVERT(Words, *(global const Bytes32*)leaf->metrics[metric]) |
                         AS(Words, (known & (ushort)(1 << metric)) == (ushort)0);
    for (uint start = leaf->lowest[metric]; start <= leaf->highest[metric]; start += WINDOW) {
      const Words offsets = values - (ushort)start;
      windows->places[count] = PlacesInWindow(offsets);
      windows->starts[count] = metric * METRIC_SPAN + start;
      windows->metrics[count] = metric;
      count += MaskOf(offsets < (ushort)WINDOW) != 0;
    }
  }
  windows->count = count;
}

INLINE void EmitColumns(Scan* scan, uint slot, global const Leaf* leaf, Words scores, uint mask) {
  const uint position = scan->first + slot;
  ushort each[WIDTH] __attribute__((aligned(64)));
  *(Words*)each = scores;
  for (uint* words = Emit(scan, popcount(mask)); mask != 0; mask &= mask - 1, words += 3) {
    words[0] = position;
    words[1] = scan->ids[leaf->indexes[__builtin_ctz(mask)]];
    words[2] = each[__builtin_ctz(mask)];
  }
}

// Keeps the columns that count, the best first. Returns whether there may have been any.
INLINE bool KeepColumns(const Scan* scan, uint slot, global const Leaf* leaf, global const Words* tags, Words scores) {
  global const Query* query = scan->queries + slot;
  if (scan->launch.has_groups) {
    global const ulong* row = RowOf(scan, slot);
    for (uint rank = 0; rank < scan->launch.k - 1 && GroupIn(row[rank]) != 0; ++rank) {
      scores |= AS(Words, (*tags == TagOf(row[rank])) & (scores >= ScoreToBeat(row[rank], leaf->indexes[0])));
    }
  }
  for (bool any = false;; any = true) {
    const ushort least = Least(scores);
    const uint column = __builtin_ctz(MaskOf(scores == least));
    const uint index = leaf->indexes[column];
    const ulong key = KeyOf(least, index, 0);
    if (key >= query->worst) return any;
    const ushort tag = scan->launch.has_groups ? ((global const ushort*)tags)[column] : LARGE_TAG;
    Keep(scan, slot, key | (tag != LARGE_TAG ? tag : scan->launch.has_groups ? scan->groups[index] : 0));
    scores |= AS(Words, tag != LARGE_TAG ? *tags == tag : (Words)(THIRTY_TWO(0)) == (ushort)column);
  }
}

OUTLINE void FinishLeaf(Scan* scan, global Scratch* scratch, global const Leaf* leaf, global const Words* tags,
                        const Bytes64* levels, uint count) {
  global const Costs* costs = scan->costs;
  global List* list = &scratch->branch;
  Windows windows;
  windows.count = 0;
  if (costs->has_metrics) FindWindows(leaf, &windows);
  Words classes = *(global const Words*)leaf->classes;
  if (scan->launch.has_eligible) {
    ushort each[WIDTH] __attribute__((aligned(64)));
    for (uint column = 0; column < WIDTH; ++column) each[column] = -(ushort)IsEligible(scan, leaf->indexes[column]);
    classes &= *(const Words*)each;
  }
  for (uint turn = 0; turn < count; ++turn) {
    const uint place = scratch->passed[turn];
    const uint slot = list->slots[place];
    global Query* query = scratch->queries + slot;
    Words scores = FinishCells(costs, levels, scratch->factors + slot, scratch->sums[turn]);
#pragma unroll 1
    for (uint window = 0; window < windows.count; ++window) {
      const uint start = windows.starts[window] + query->metric_starts[windows.metrics[window]];
      const Words cost = LookUpInWindow(costs->metrics[0] + start, windows.places[window]);
      scores = ADD_SAT(scores, cost);
    }
    scores |= AS(Words, (classes & query->classes) == (ushort)0);
    if (list->restricted) {
      typedef VECTOR(uint, WIDTH) __attribute__((aligned(64))) Indexes;
      scores |= CONVERT(Words, *(global const Indexes*)leaf->indexes >= query->end);
    }
    if (scan->launch.k == 1) {
      const ushort least = Least(scores);
      query->worst = min(query->worst, KeyOf(least, leaf->indexes[__builtin_ctz(MaskOf(scores == least))], 0));
      Refresh(scan, list, place, slot);
    } else if (scan->launch.k == 0) {
      EmitColumns(scan, slot, leaf, scores, MaskOf(scores < list->to_beat[place]));
    } else if (MaskOf(scores < list->to_beat[place]) != 0 && KeepColumns(scan, slot, leaf, tags, scores)) {
      Refresh(scan, list, place, slot);
    }
  }
}

// The first step for `count` of the chosen, 1 or TILE_REQUESTS. Returns how many have passed so far.
INLINE uint StartTile(global const Costs* costs, global Scratch* scratch, global const Leaf* leaf,
                      const Bytes64* levels, global const ushort* places, const uint count, uint passed) {
  global const Factors* factors[TILE_REQUESTS];
  ushort norms[TILE_REQUESTS];
#pragma unroll
  for (uint r = 0; r < count; ++r) {
    const uint slot = scratch->branch.slots[places[r]];
    factors[r] = scratch->factors + slot;
    norms[r] = scratch->norms[slot];
  }
  Words sums[TILE_REQUESTS];
  StartCells(costs, leaf, levels, factors, norms, count, sums);
#pragma unroll
  for (uint r = 0; r < count; ++r) {
    const uint place = places[r];
    scratch->sums[passed] = sums[r];
    scratch->passed[passed] = place;
    passed += MaskOf(sums[r] < scratch->branch.to_beat[place]) != 0;
  }
  return passed;
}

// For the first `count` that were chosen from the branch's list.
OUTLINE void ScoreLeaf(Scan* scan, global Scratch* scratch, global const Leaf* leaf, global const Words* tags,
                       uint count) {
  Bytes64 levels[32];
  UnpackLeaf(leaf, levels);
  global const Costs* costs = scan->costs;
  global const ushort* places = scratch->branch.chosen;
  uint passed = 0;
  uint done = 0;
  for (; done + TILE_REQUESTS <= count; done += TILE_REQUESTS) {
    passed = StartTile(costs, scratch, leaf, levels, places + done, TILE_REQUESTS, passed);
  }
#pragma unroll 1
  for (; done < count; ++done) passed = StartTile(costs, scratch, leaf, levels, places + done, 1, passed);
  if (passed != 0) FinishLeaf(scan, scratch, leaf, tags, levels, passed);
}
