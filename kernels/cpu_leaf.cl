// Scoring a leaf for all the requests that need it, in three steps. The first scores the lively cells, which with the
// box's bound for all else rules out most requests. The second adds the quiet cells and the metrics, and the third
// collects. Requests that pass a step are set aside for the next without a branch.

#define MAX_WINDOWS (METRICS * 256 / WINDOW)

// What the second step needs of a request, in one line of the cache.
typedef struct {
  Factors factors;
  ushort metric_starts[8];
  ushort norm;  // Of all its cells
} __attribute__((aligned(64))) Rest;

typedef struct {
  Query queries[MAX_SLOTS];
  List all;     // Every request; its boxes are branches, unless there is only one
  List branch;  // Those that visit one of several branches; its boxes are leaves
  // By place in the list whose boxes are leaves.
  Factors lively[MAX_SLOTS];
  Rest rest[MAX_SLOTS];
  // Those that have passed a step: their sums so far, and their places.
  Words sums[MAX_SLOTS];
  ushort passed[MAX_SLOTS];
  ushort unfinished[MAX_SLOTS];  // Positions among those
} Scratch;

// A leaf in hand.
typedef struct {
  global List* list;
  global const Leaf* leaf;
  global const Window* windows;  // The segment's
  global const Words* tags;
  global const ushort* quiet_bounds;
  uint ranks;  // How many of a member's tags may rule out columns that List::to_beat does not
} Visit;

// What a step holds in registers.
typedef struct {
  Half cells;
  Words tags;
  global const Costs* costs;
  global Scratch* scratch;
  global const List* list;
  uint ranks;
  ushort unit;
  size_t passed;
} Step;

INLINE global const Factors* FactorsOf(global const Scratch* scratch, uint part, size_t place) {
  return part == LIVELY ? scratch->lively + place : &scratch->rest[place].factors;
}

// Puts the cells of the list's members into a branch's order.
OUTLINE void ArrangeCells(const Scan* scan, global Scratch* scratch, global List* list, global const Boxes* boxes) {
  global const Record* requests = scan->requests + scan->first;
  const Bytes32 order[2] = {*(global const Bytes32*)boxes->order[LIVELY], *(global const Bytes32*)boxes->order[QUIET]};
  for (size_t place = 0, count = list->count; place < count; ++place) {
    global const Record* request = requests + list->slots[place];
    Prefetch(requests + list->slots[place + 16], 1);
    Prefetch(&requests[list->slots[place + 16]].known, 1);
    const Bytes32 levels[2] = {LevelsOf(request, order[LIVELY]), LevelsOf(request, order[QUIET])};
    MakeFactors(levels[LIVELY], scratch->lively + place);
    MakeFactors(levels[QUIET], &scratch->rest[place].factors);
    *(global ushort8*)scratch->rest[place].metric_starts = MetricStarts(request);
    const ushort2 norms = NormsOf(levels[LIVELY], levels[QUIET]);
    list->norms[place] = norms.x;
    scratch->rest[place].norm = norms.x + norms.y;
  }
}

INLINE void BeginStep(Step* step, const Scan* scan, global Scratch* scratch, const Visit* visit, uint part) {
  UnpackHalf(visit->leaf, part, &step->cells);
  step->tags = visit->ranks != 0 ? *visit->tags : (Words)0;
  step->costs = scan->costs;
  step->scratch = scratch;
  step->list = visit->list;
  step->ranks = visit->ranks;
  step->unit = CellUnit(scan->costs);
  step->passed = 0;
}

// Sums a half for a tile of requests, and gives their places.
INLINE void SumTile(const Step* step, uint part, global const ushort* listed, const uint size, size_t* places,
                    Words* sums) {
  FOR_TILE(r, size) {
    places[r] = listed[r];
    sums[r] = SumPlane(step->costs, 0, &step->cells, FactorsOf(step->scratch, part, places[r]));
  }
}

// Under DISTINCT, rules out each column that is no better than the member's match with the same tag.
INLINE void ApplyTags(const Step* step, const size_t* places, const uint size, Words* scores) {
#pragma unroll 1
  for (size_t rank = 0; rank < step->ranks; ++rank) {
    FOR_TILE(r, size) {
      const Flags beaten =
          (step->tags == step->list->tags[rank][places[r]]) & (scores[r] >= step->list->tag_scores[rank][places[r]]);
      scores[r] = beaten ? (Words)NEVER : scores[r];
    }
  }
}

INLINE void SetAside(Step* step, uint place, Words sums, bool passes) {
  step->scratch->sums[step->passed] = sums;
  step->scratch->passed[step->passed] = place;
  step->passed += passes;
}

INLINE void StartTile(Step* step, global const ushort* quiet_bounds, size_t first, const uint size) {
  global const List* list = step->list;
  size_t places[MAX_TILE];
  Words sums[MAX_TILE];
  SumTile(step, LIVELY, list->chosen + first, size, places, sums);
  if (step->unit == 1 && step->ranks == 0) {
    FOR_TILE(r, size) SetAside(step, places[r], sums[r], AnyBelow(AS(Flags, sums[r]), list->room[places[r]]));
    return;
  }
  Words scores[MAX_TILE];
  FOR_TILE(r, size) scores[r] = sums[r] + list->norms[places[r]];
  Scale(scores, size, step->unit);
  FOR_TILE(r, size) scores[r] = ADD_SAT(scores[r], (Words)quiet_bounds[places[r]]);
  ApplyTags(step, places, size, scores);
  FOR_TILE(r, size) SetAside(step, places[r], sums[r], MaskOf(scores[r] < list->to_beat[places[r]]) != 0);
}

// Returns how many of the `count` chosen have passed.
OUTLINE uint StartScores(const Scan* scan, global Scratch* scratch, const Visit* visit, uint count) {
  global const ushort* quiet_bounds = visit->quiet_bounds;
  Step step;
  BeginStep(&step, scan, scratch, visit, LIVELY);
  size_t first = 0;
#pragma unroll 1
  for (; first + TILE_REQUESTS <= count; first += TILE_REQUESTS) StartTile(&step, quiet_bounds, first, TILE_REQUESTS);
#pragma unroll 1
  for (; first < count; ++first) StartTile(&step, quiet_bounds, first, 1);
  return step.passed;
}

// A leaf's values of a metric lie close together, so their costs for a request are neighbours in the model's table.
// One or two windows of the table hold them all, and a shuffle looks up a window.
typedef struct {
  Words places;  // Of the columns' values in the window
  global const ushort* table;
  size_t metric;
} OpenWindow;

// Returns the end of those that it has filled in.
INLINE const OpenWindow* OpenWindows(global const Costs* costs, const Visit* visit, OpenWindow* open) {
  global const Leaf* leaf = visit->leaf;
  global const Window* window = visit->windows + leaf->first_window;
#pragma unroll 1
  for (uint left = leaf->windows_up_to[costs->metric_count]; left != 0; --left, ++window, ++open) {
    const Bytes32 values = *(global const Bytes32*)leaf->metrics[window->metric];
    const Bytes32 unknown = ~*(global const Bytes32*)leaf->known & (uchar)(1 << window->metric);
    const Bytes32 outside = AS(Bytes32, (unknown | SUB_SAT((Bytes32)window->lowest, values)) != (uchar)0);
    open->places = PlacesInWindow((values - window->lowest) | outside);
    open->table = costs->metrics[window->metric] + window->lowest;
    open->metric = window->metric;
  }
  return open;
}

// NEVER in the columns that are unused, or no candidates for any request.
INLINE Words AbsentColumns(const Scan* scan, global const Leaf* leaf) {
  const Words absent = AS(Words, *(global const Words*)leaf->classes == (ushort)0);
  if (!scan->launch.has_eligible) return absent;
  ushort barred[WIDTH] __attribute__((aligned(64)));
#pragma clang loop vectorize(disable) unroll(disable)
  for (uint column = 0; column < WIDTH; ++column) barred[column] = IsEligible(scan, leaf->indexes[column]) - 1;
  return absent | *(const Words*)barred;
}

INLINE void FinishTile(Step* step, const OpenWindow* windows, const OpenWindow* end, Words absent, size_t first,
                       const uint size) {
  global const List* list = step->list;
  size_t places[MAX_TILE];
  Words sums[MAX_TILE];
  SumTile(step, QUIET, step->scratch->passed + first, size, places, sums);
  global const ushort* starts[MAX_TILE];
  Words metrics[MAX_TILE];
  FOR_TILE(r, size) {
    starts[r] = step->scratch->rest[places[r]].metric_starts;
    sums[r] += step->scratch->sums[first + r] + step->scratch->rest[places[r]].norm;
    metrics[r] = absent;
  }
  Scale(sums, size, step->unit);
#pragma unroll 1
  for (const OpenWindow* window = windows; window != end; ++window) {
    FOR_TILE(r, size) {
      const Words cost = LookUpInWindow(window->table + starts[r][window->metric], window->places);
      metrics[r] = ADD_SAT(metrics[r], cost);
    }
  }
  FOR_TILE(r, size) sums[r] = ADD_SAT(sums[r], metrics[r]);
  ApplyTags(step, places, size, sums);
  FOR_TILE(r, size) SetAside(step, places[r], sums[r], MaskOf(sums[r] < list->to_beat[places[r]]) != 0);
}

// Returns how many of the `count` that passed the first step have passed this one.
OUTLINE uint FinishScores(const Scan* scan, global Scratch* scratch, const Visit* visit, uint count) {
  OpenWindow windows[MAX_WINDOWS];
  const OpenWindow* end = OpenWindows(scan->costs, visit, windows);
  const Words absent = AbsentColumns(scan, visit->leaf);
  Step step;
  BeginStep(&step, scan, scratch, visit, QUIET);
  size_t first = 0;
#pragma unroll 1
  for (; first + TILE_REQUESTS <= count; first += TILE_REQUESTS) {
    FinishTile(&step, windows, end, absent, first, TILE_REQUESTS);
  }
#pragma unroll 1
  for (; first < count; ++first) FinishTile(&step, windows, end, absent, first, 1);
  return step.passed;
}

// Both steps for one request. With no loop to keep the leaf's cells for, they go from memory straight into the sums.
OUTLINE uint ScoreAlone(const Scan* scan, global Scratch* scratch, const Visit* visit) {
  Step step;
  BeginStep(&step, scan, scratch, visit, LIVELY);
  StartTile(&step, visit->quiet_bounds, 0, 1);
  if (step.passed == 0) return 0;
  OpenWindow windows[MAX_WINDOWS];
  const OpenWindow* end = OpenWindows(scan->costs, visit, windows);
  const Words absent = AbsentColumns(scan, visit->leaf);
  BeginStep(&step, scan, scratch, visit, QUIET);
  FinishTile(&step, windows, end, absent, 0, 1);
  return step.passed;
}

// Adds the planes after the first, for a half and for those that have passed.
OUTLINE void AddOtherPlanes(global const Costs* costs, global Scratch* scratch, global const Leaf* leaf, uint part,
                            uint count) {
  Half cells;
  UnpackHalf(leaf, part, &cells);
#pragma unroll 1
  for (uint plane = 1; plane < PlaneCount(costs); ++plane) {
    const ushort unit = costs->plane_units[plane];
    const ushort most = NEVER / unit;
#pragma unroll 1
    for (uint turn = 0; turn < count; ++turn) {
      const Words more = SumPlane(costs, plane, &cells, FactorsOf(scratch, part, scratch->passed[turn]));
      scratch->sums[turn] = ADD_SAT(scratch->sums[turn], more * unit | AS(Words, more > most));
    }
  }
}

// Rules out the columns that a request's limit or classes exclude.
OUTLINE void ApplyRestrictions(global Scratch* scratch, const Visit* visit, uint count) {
  typedef VECTOR(uint, WIDTH) __attribute__((aligned(64))) Indexes;
  for (uint turn = 0; turn < count; ++turn) {
    global const Query* query = scratch->queries + visit->list->slots[scratch->passed[turn]];
    scratch->sums[turn] |= CONVERT(Words, *(global const Indexes*)visit->leaf->indexes >= query->end) |
                           AS(Words, (*(global const Words*)visit->leaf->classes & query->classes) == (ushort)0);
  }
}

OUTLINE void EmitColumns(Scan* scan, global Scratch* scratch, const Visit* visit, uint count) {
  global const uint* indexes = visit->leaf->indexes;
  for (uint turn = 0; turn < count; ++turn) {
    const uint place = scratch->passed[turn];
    const uint position = scan->first + visit->list->slots[place];
    uint mask = MaskOf(scratch->sums[turn] < visit->list->to_beat[place]);
    for (uint* words = Emit(scan, popcount(mask)); mask != 0; mask &= mask - 1, words += 3) {
      words[0] = position;
      words[1] = scan->ids[indexes[__builtin_ctz(mask)]];
      words[2] = ((global const ushort*)(scratch->sums + turn))[__builtin_ctz(mask)];
    }
  }
}

// For k = 1.
OUTLINE void KeepBest(global Scratch* scratch, const Visit* visit, uint count) {
  global List* list = visit->list;
  global const uint* indexes = visit->leaf->indexes;
  for (uint turn = 0; turn < count; ++turn) {
    const uint place = scratch->passed[turn];
    const uint slot = list->slots[place];
    const Words scores = scratch->sums[turn];
    const ushort least = Least(scores);
    const ulong key = KeyOf(least, indexes[__builtin_ctz(MaskOf(scores == least))], 0);
    const ulong worst = scratch->queries[slot].worst = min(scratch->queries[slot].worst, key);
    RefreshWorst(list, place, worst);
    if (list != &scratch->all) RefreshWorst(&scratch->all, slot, worst);
  }
}

// Keeps the best of the columns and rules out the rest of its group. Returns whether another may count.
INLINE bool KeepNext(const Scan* scan, uint slot, const Visit* visit, Words tags, global Words* scores) {
  global const Query* query = scan->queries + slot;
  global const uint* indexes = visit->leaf->indexes;
  const bool has_groups = scan->launch.has_groups;
  const ushort least = Least(*scores);
  const uint column = __builtin_ctz(MaskOf(*scores == least));
  const ulong key = KeyOf(least, indexes[column], 0);
  const bool counts = key < query->worst;
  const ushort tag = has_groups ? ((global const ushort*)visit->tags)[column] : LARGE_TAG;
  const Words left = *scores | AS(Words, tag != LARGE_TAG ? tags == tag : (Words)(THIRTY_TWO(0)) == (ushort)column);
  *scores = left;
  Keep(scan, slot, key | (tag != LARGE_TAG ? tag : has_groups ? scan->groups[indexes[column]] : indexes[column] + 1));
  return counts & (MaskOf(left < ScoreToBeat(query->worst, indexes[0])) != 0);
}

// Keeps a column of each request, and then again, so that no request has a branch of its own. This suits few keys or
// few groups.
INLINE void KeepInRounds(const Scan* scan, global Scratch* scratch, const Visit* visit, uint count) {
  const Words tags = scan->launch.has_groups ? *visit->tags : (Words)0;
  for (uint first = 0; first < count; first += WIDTH) {
    LOOSE_WORDS_AT(scratch->unfinished, first) = (Words)(THIRTY_TWO(0)) + (ushort)first;
  }
  while (count != 0) {
    size_t left = 0;
    for (size_t position = 0; position < count; ++position) {
      const size_t turn = scratch->unfinished[left] = scratch->unfinished[position];
      left += KeepNext(scan, visit->list->slots[scratch->passed[turn]], visit, tags, scratch->sums + turn);
    }
    count = left;
  }
}

INLINE void KeepAtOnce(const Scan* scan, uint slot, const Visit* visit, global const Words* scores) {
  global const uint* indexes = visit->leaf->indexes;
  long keys[WIDTH];
  uint count = 0;
  for (uint mask = MaskOf(*scores < ScoreToBeat(scan->queries[slot].worst, indexes[0])); mask != 0; mask &= mask - 1) {
    keys[count++] = KeyOf(((global const ushort*)scores)[__builtin_ctz(mask)], indexes[__builtin_ctz(mask)], 0);
  }
  KeepAll(scan, slot, keys, count);
}

// For k above 1.
OUTLINE void KeepColumns(const Scan* scan, global Scratch* scratch, const Visit* visit, uint count) {
  global List* list = visit->list;
  const bool in_rounds = scan->launch.has_groups || scan->launch.k <= FEW_KEYS;
  if (in_rounds) KeepInRounds(scan, scratch, visit, count);
  for (uint turn = 0; turn < count; ++turn) {
    const uint place = scratch->passed[turn];
    const uint slot = list->slots[place];
    if (!in_rounds) KeepAtOnce(scan, slot, visit, scratch->sums + turn);
    RefreshWorst(list, place, scratch->queries[slot].worst);
    RefreshTags(list, place, RowOf(scan, slot), TagsInList(scan));
    if (list == &scratch->all) continue;
    RefreshWorst(&scratch->all, slot, scratch->queries[slot].worst);
    RefreshTags(&scratch->all, slot, RowOf(scan, slot), TagsInList(scan));
  }
}

// For the first `count` that were chosen from the list.
INLINE void ScoreLeaf(Scan* scan, global Scratch* scratch, const Visit* visit, uint count) {
  if (count == 1) {
    count = ScoreAlone(scan, scratch, visit);
  } else {
    count = StartScores(scan, scratch, visit, count);
    if (count != 0) count = FinishScores(scan, scratch, visit, count);
  }
  if (count == 0) return;
  if (PlaneCount(scan->costs) > 1) FOR_TILE(part, 2) AddOtherPlanes(scan->costs, scratch, visit->leaf, part, count);
  if (visit->list->restricted) ApplyRestrictions(scratch, visit, count);
  if (scan->launch.k == 0) {
    EmitColumns(scan, scratch, visit, count);
  } else if (scan->launch.k == 1) {
    KeepBest(scratch, visit, count);
  } else {
    KeepColumns(scan, scratch, visit, count);
  }
}
