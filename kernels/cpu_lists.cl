// Lists of requests, and choosing from one those for which a box may hold a better match.

#define NOWHERE 0xFFFF
#define MAX_HOMES 5     // One more than the most of Launch::home_branches
#define FEW_MEMBERS 16  // Bounding more than these one by one takes longer than a block does

// What the choice depends on stands side by side for all of the list's members, so that one comparison serves 32. After
// the members comes padding that wants nothing. Indexes are cut down to 15 bits, which can only let more through.
typedef struct {
  ushort slots[ROW_SLOTS];
  ushort homes[MAX_HOMES][ROW_SLOTS];  // The branches or leaves that it visits first
  ushort scores[ROW_SLOTS];            // Of Query::worst
  short ties[ROW_SLOTS];               // The last index that can count with that very score, or -1
  short ends[ROW_SLOTS];
  ushort classes[ROW_SLOTS];
  // Under DISTINCT, its first few matches. Another entry with such a tag has to be below that tag's score.
  ushort tags[BOX_TAGS][ROW_SLOTS];
  ushort tag_scores[BOX_TAGS][ROW_SLOTS];
  ushort norms[ROW_SLOTS];               // Of the lively cells
  ushort bounds[2 * WIDTH * ROW_SLOTS];  // By box in hand. For leaves, those of all but the lively cells follow
  // What choosing gives: places in the list; and by place, what a score must be below. Where CellUnit is 1, the sum of
  // the lively cells must be below `room`.
  ushort chosen[ROW_SLOTS];
  ushort to_beat[ROW_SLOTS];
  short room[ROW_SLOTS];
  uint count;
  uint stride;  // Of the bounds, which are for the boxes in hand
  uint quiet_start;
  uint index_shift;
  bool restricted;  // Whether any member may have a limit, or lack a class
} __attribute__((aligned(64))) List;

typedef Words __attribute__((aligned(2))) LooseWords;

#define WORDS_AT(array, first) (*(global Words*)((array) + (first)))
#define FLAGS_AT(array, first) (*(global Flags*)((array) + (first)))
#define LOOSE_WORDS_AT(array, first) (*(global LooseWords*)((array) + (first)))

INLINE ushort TagOf(ulong key) { return GroupIn(key) < LARGE_TAG ? GroupIn(key) : NO_TAG; }

INLINE uint TagsInList(const Scan* scan) {
  return scan->launch.has_groups ? min(scan->launch.k - 1, (uint)BOX_TAGS) : 0;
}

INLINE void RefreshWorst(global List* list, uint place, ulong worst) {
  list->scores[place] = ScoreIn(worst);
  list->ties[place] = ((int)IndexIn(worst) - 1) >> list->index_shift;
}

INLINE void RefreshTags(global List* list, uint place, global const ulong* row, uint ranks) {
  FOR_TILE(rank, min(ranks, (uint)BOX_TAGS)) {
    list->tags[rank][place] = TagOf(row[rank]);
    list->tag_scores[rank][place] = ScoreIn(row[rank]) + 1;
  }
}

INLINE void PadList(global List* list, uint count) {
  list->count = count;
  list->stride = (count + BLOCK - 1) / BLOCK * BLOCK + WIDTH;  // Rows a power of two apart would clash in the cache
  LOOSE_WORDS_AT(list->slots, count) = LOOSE_WORDS_AT(list->slots, count + WIDTH) = 0;
  LOOSE_WORDS_AT(list->scores, count) = 0;
  LOOSE_WORDS_AT(list->ties, count) = (ushort)-1;
}

// Makes the list of all the work-item's requests, before they have any match.
OUTLINE void OpenList(const Scan* scan, global List* list) {
  const uint entries = scan->launch.entries;
  const uint shift = list->index_shift = max(17 - (int)clz(entries), 0);
  const uint count = scan->slots;
  global const Query* queries = scan->queries;
  uint lacking = 0;
#pragma clang loop vectorize(disable)
  for (uint slot = 0; slot < count; ++slot) {
    list->scores[slot] = ScoreIn(queries[slot].worst);
    list->ends[slot] = ((int)queries[slot].end - 1) >> shift;
    list->classes[slot] = queries[slot].classes;
    lacking |= (queries[slot].classes ^ 0xFFFF) | (queries[slot].end ^ entries);
  }
  list->restricted = lacking != 0;
  for (uint first = 0; first < count; first += WIDTH) {
    WORDS_AT(list->slots, first) = (Words)(THIRTY_TWO(0)) + (ushort)first;
    FLAGS_AT(list->ties, first) = -1;
    for (uint rank = 0; rank < TagsInList(scan); ++rank) WORDS_AT(list->tags[rank], first) = NO_TAG;
  }
  PadList(list, count);
}

// Makes a list of the first `count` that were chosen from that of all.
OUTLINE void CopyChosen(const Scan* scan, global const List* all, uint count, global List* list) {
#define COPY(array)                                                                                            \
  _Pragma("clang loop vectorize(disable)") for (size_t place = 0; place < count; ++place) list->array[place] = \
      all->array[all->chosen[place]]
  list->index_shift = all->index_shift;
  list->restricted = all->restricted;
  for (uint first = 0; first < count; first += WIDTH) WORDS_AT(list->slots, first) = WORDS_AT(all->chosen, first);
  COPY(scores);
  COPY(ties);
  if (all->restricted) {
    COPY(ends);
    COPY(classes);
  }
  for (uint rank = 0; rank < TagsInList(scan); ++rank) {
    COPY(tags[rank]);
    COPY(tag_scores[rank]);
  }
  PadList(list, count);
}

// Takes the first `count` of the boxes in hand, and fills in their bounds.
OUTLINE void BoundList(const Scan* scan, global List* list, global const Boxes* boxes, uint count, bool leaves) {
  list->quiet_start = leaves ? WIDTH * list->stride : 0;
  const Bounds bounds = {list->bounds + list->quiet_start, list->bounds, list->stride};
  if (!scan->launch.sieve) {
    for (uint first = 0; first < count * bounds.stride; first += WIDTH) {
      WORDS_AT(bounds.quiet, first) = WORDS_AT(bounds.whole, first) = 0;
    }
    return;
  }
  global const Record* requests = scan->requests + scan->first;
  uint first = 0;
  for (; first + FEW_MEMBERS * count / WIDTH < list->count; first += BLOCK) {
    Block block;
    MakeBlock(requests, list->slots + first, &block);
    BoundBlock(scan->costs, &block, boxes, count, &bounds, first);
  }
  for (; first < list->count; ++first) BoundRequest(scan->costs, requests + list->slots[first], boxes, &bounds, first);
}

// A bit for each box in hand that some member may want.
OUTLINE uint WantedBoxes(global const List* list, uint count) {
  if (list->count >= WIDTH) return UINT_MAX >> (WIDTH - count);
  const Words scores = WORDS_AT(list->scores, 0);
  const uint members = (1U << list->count) - 1;
  uint wanted = 0;
  for (uint box = 0; box < count; ++box) {
    wanted |= (uint)((MaskOf(WORDS_AT(list->bounds, box * list->stride) <= scores) & members) != 0) << box;
  }
  return wanted;
}

// Makes each member's home the box in hand with the least bound, and leaves that bound in List::to_beat. The boxes'
// numbers start at `run`. Where the call before this one saw some `earlier` boxes, they compete too.
OUTLINE void FindHomes(global List* list, global ushort* all_homes, uint run, uint earlier, uint count) {
  const size_t stride = list->stride;
  for (uint first = 0; first < list->count; first += WIDTH) {
    Words least = earlier == 0 ? (Words)NEVER : WORDS_AT(list->to_beat, first);
    Words homes = earlier == 0 ? (Words)NOWHERE : WORDS_AT(all_homes, first);
    Words number = run;
    for (uint box = 0; box < count; ++box, number += (ushort)1) {
      const Words bounds = WORDS_AT(list->bounds + box * stride, first);
      homes = bounds < least ? number : homes;
      least = MIN(least, bounds);
    }
    WORDS_AT(list->to_beat, first) = least;
    WORDS_AT(all_homes, first) = homes;
  }
  LOOSE_WORDS_AT(all_homes, list->count) = NOWHERE;
}

// Keeps the members from choosing their homes by bound. Returns a bit for each box in hand that is a home.
OUTLINE uint RuleOutHomes(global List* list, global const ushort* all_homes, uint run) {
  const size_t stride = list->stride;
  uint homes = 0;
  for (size_t place = 0, count = list->count; place < count; ++place) {
    const uint box = min(all_homes[place] - run, (uint)WIDTH);
    // The others go to a place that is only padding.
    list->bounds[box < WIDTH ? box * stride + place : count] = NEVER;
    homes |= 1UL << box;
  }
  return homes;
}

INLINE void SetToBeat(global List* list, uint first, Words to_beat, Words quiet_bounds) {
  WORDS_AT(list->to_beat, first) = to_beat;
  const Words room = SUB_SAT(to_beat, quiet_bounds);
  WORDS_AT(list->room, first) = MIN(room, (Words)SHRT_MAX) - WORDS_AT(list->norms, first);
}

// Readies the members for the homes that they have just found, and turns away those who have nothing to gain there.
OUTLINE void SetOutForHomes(global List* list, global ushort* homes) {
  for (uint first = 0; first < list->count; first += WIDTH) {
    const Words to_beat =
        ADD_SAT(WORDS_AT(list->scores, first), AS(Words, FLAGS_AT(list->ties, first) >= (short)0) & (ushort)1);
    WORDS_AT(homes, first) |= AS(Words, WORDS_AT(list->to_beat, first) >= to_beat);
    SetToBeat(list, first, to_beat, 0);
  }
}

// Adds to List::chosen, which has `count`, the members from `first` on whose flags are set. Returns the new count.
INLINE uint AddChosen(global const Costs* costs, global List* list, uint count, Words places, Flags flags) {
  const uint mask = MaskOf(flags);
#if COMPRESS
  __asm__("vpcompressw %0, %0%{%1%}%{z%}" : "+v"(places) : "Yk"(mask));
  LOOSE_WORDS_AT(list->chosen, count) = places;
  return count + popcount(mask);
#else
#pragma unroll
  for (uint bit = 0; bit < WIDTH; bit += 8) {
    typedef ushort8 __attribute__((aligned(2))) Places;
    const uint byte = mask >> bit & 255;
    *(global Places*)(list->chosen + count) = ((global const ushort8*)costs->bits)[byte] + (ushort)bit + places.lo.lo;
    count += popcount(byte);
  }
  return count;
#endif
}

#if COMPRESS
#define FIRST_PLACES (Words)(THIRTY_TWO(0))
#else
#define FIRST_PLACES (Words)0
#endif

// Chooses the members whose home is this box, and returns how many they are.
OUTLINE uint ChooseByHome(global const Costs* costs, global List* list, global const ushort* homes, ushort number) {
  uint count = 0;
  Words places = FIRST_PLACES;
  for (uint first = 0, members = list->count; first < members; first += WIDTH, places += (ushort)WIDTH) {
    count = AddChosen(costs, list, count, places, WORDS_AT(homes, first) == number);
  }
  return count;
}

// For each of 32 members, the highest score that any of the box's tags has to be below.
INLINE Words HighestOfTags(global const List* list, uint first, BoxTags tags, uint ranks) {
  Words highest = 0;
  FOR_TILE(tag, min((uint)tags.count, (uint)BOX_TAGS)) {
    Words own = NEVER;
    FOR_TILE(rank, min(ranks, (uint)BOX_TAGS)) {
      own = WORDS_AT(list->tags[rank], first) == tags.tags[tag] ? WORDS_AT(list->tag_scores[rank], first) : own;
    }
    highest = MAX(own, highest);
  }
  return highest;
}

// Chooses the members for which the box, one of those in hand, may hold a better match. Returns how many they are.
OUTLINE uint ChooseByBound(const Scan* scan, global List* list, global const Boxes* boxes, uint box, BoxTags tags) {
  global const Costs* costs = scan->costs;
  const short first_index = boxes->first_indexes[box] >> list->index_shift;
  const ushort classes = boxes->classes[box];
  const uint ranks = TagsInList(scan);
  const bool by_tags = tags.count != 0 && tags.count <= ranks;
  const bool restricted = list->restricted;
  global const ushort* quiet = list->bounds + list->quiet_start + box * list->stride;
  global const ushort* whole = list->bounds + box * list->stride;
  uint count = 0;
  Words places = FIRST_PLACES;
  for (size_t first = 0, members = list->count; first < members; first += WIDTH, places += (ushort)WIDTH) {
    Words to_beat = WORDS_AT(list->scores, first) - AS(Words, FLAGS_AT(list->ties, first) >= first_index);
    if (by_tags) {
      const Words highest = HighestOfTags(list, first, tags, ranks);
      to_beat = MIN(to_beat, highest);
    }
    if (restricted) {
      to_beat &= AS(Words, (FLAGS_AT(list->ends, first) >= first_index) &
                               ((WORDS_AT(list->classes, first) & classes) != (ushort)0));
    }
    SetToBeat(list, first, to_beat, WORDS_AT(quiet, first));
    count = AddChosen(costs, list, count, places, WORDS_AT(whole, first) < to_beat);
  }
  return count;
}
