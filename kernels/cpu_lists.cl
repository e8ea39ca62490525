// Lists of requests, and choosing from one those for which a box may hold a better match.

#define NOWHERE 0xFFFF
#define FAR 2048  // Only a score to beat above this makes wide gaps in the metrics worth telling apart

// What the choice depends on stands side by side for all of the list's members, so that one comparison serves 32.
// Indexes are cut down to 15 bits, which can only let more through.
typedef struct {
  ushort slots[ROW_SLOTS];
  ushort homes[ROW_SLOTS];   // The branch or leaf that it visits first
  ushort scores[ROW_SLOTS];  // Of Query::worst
  short ties[ROW_SLOTS];     // The last index that can count with that very score, or -1
  short ends[ROW_SLOTS];
  ushort classes[ROW_SLOTS];
  // Under DISTINCT, its first few matches. Another entry with such a tag has to beat that match.
  ushort tags[BOX_TAGS][ROW_SLOTS];
  ushort tag_scores[BOX_TAGS][ROW_SLOTS];
  ushort bounds[WIDTH][ROW_SLOTS];  // For the boxes in hand
  // What Choose gives.
  ushort chosen[ROW_SLOTS];   // Places in the list
  ushort to_beat[ROW_SLOTS];  // By place
  uint count;
  uint index_shift;
  bool restricted;  // Whether any member has a limit, or lacks a class
} __attribute__((aligned(64))) List;

#define WORDS_AT(array, first) (*(global Words*)((array) + (first)))
#define FLAGS_AT(array, first) (*(global Flags*)((array) + (first)))

INLINE ushort TagOf(ulong key) { return GroupIn(key) < LARGE_TAG ? GroupIn(key) : NO_TAG; }

INLINE uint TagsInList(const Scan* scan) {
  return scan->launch.has_groups ? min(scan->launch.k - 1, (uint)BOX_TAGS) : 0;
}

// Takes note of a member's matches so far.
INLINE void Refresh(const Scan* scan, global List* list, uint place, uint slot) {
  const ulong worst = scan->queries[slot].worst;
  list->scores[place] = ScoreIn(worst);
  list->ties[place] = ((int)IndexIn(worst) - 1) >> list->index_shift;
  for (uint rank = 0; rank < TagsInList(scan); ++rank) {
    const ulong key = RowOf(scan, slot)[rank];
    list->tags[rank][place] = TagOf(key);
    list->tag_scores[rank][place] = ScoreIn(key) + 1;
  }
}

// Fills in the list from its first `count` slots, and pads it to whole vectors with members that want nothing.
OUTLINE void OpenList(const Scan* scan, global List* list, uint count) {
  list->count = count;
  list->index_shift = max(17 - (int)clz(scan->launch.entries), 0);
  bool restricted = false;
  for (uint place = 0; place < count; ++place) {
    const uint slot = list->slots[place];
    global const Query* query = scan->queries + slot;
    list->ends[place] = ((int)query->end - 1) >> list->index_shift;
    list->classes[place] = query->classes;
    restricted |= (query->classes != 0xFFFF) | (query->end != scan->launch.entries);
    Refresh(scan, list, place, slot);
  }
  list->restricted = restricted;
  typedef VECTOR(ushort, 64) __attribute__((aligned(2))) Padding;
  *(global Padding*)(list->slots + count) = 0;
  *(global Padding*)(list->scores + count) = 0;
  *(global Padding*)(list->ties + count) = (ushort)-1;
  for (uint first = 0; first < count; first += WIDTH) WORDS_AT(list->homes, first) = NOWHERE;
}

// Fills in List::bounds for `count` boxes, up to WIDTH.
OUTLINE void BoundList(const Scan* scan, global List* list, global const Box* boxes, uint count) {
  for (uint first = 0; first < list->count; first += LANES) {
    Block block;
    MakeBlock(scan->requests + scan->first, list->slots + first, &block);
    const bool far = MaskOf(WORDS_AT(list->scores, first) > (ushort)FAR) != 0;
    for (uint box = 0; box < count; box += TILE_BOXES) {
      BoundBoxes(scan->costs, &block, boxes + box, far, list->bounds[box] + first);
    }
  }
}

// Makes the nearest of the centres each member's home.
OUTLINE void FindHomes(const Scan* scan, global List* list, global const Box* centres, uint count) {
  for (uint run = 0; run < count; run += WIDTH) {
    const uint length = min(count - run, (uint)WIDTH);
    BoundList(scan, list, centres + run, length);
    for (uint first = 0; first < list->count; first += WIDTH) {
      Words least = run == 0 ? (Words)NEVER : WORDS_AT(list->to_beat, first);
      Words homes = run == 0 ? (Words)0 : WORDS_AT(list->homes, first);
      for (uint box = 0; box < length; ++box) {
        const Words bounds = WORDS_AT(list->bounds[box], first);
        homes = bounds < least ? (Words)(ushort)(run + box) : homes;
        least = MIN(least, bounds);
      }
      WORDS_AT(list->to_beat, first) = least;
      WORDS_AT(list->homes, first) = homes;
    }
  }
}

// The score that something in the box must be below, for each of 32 members.
INLINE Words ScoresToBeat(global const List* list, uint first, short first_index, BoxTags tags, uint ranks) {
  const Words scores = WORDS_AT(list->scores, first) - AS(Words, FLAGS_AT(list->ties, first) >= first_index);
  if (tags.count == 0) return scores;
  Words highest = 0;
#pragma unroll
  for (uint tag = 0; tag < BOX_TAGS; ++tag) {
    if (tag == tags.count) break;
    Words own = NEVER;
    for (uint rank = 0; rank < ranks; ++rank) {
      own = WORDS_AT(list->tags[rank], first) == tags.tags[tag] ? WORDS_AT(list->tag_scores[rank], first) : own;
    }
    highest = own > highest ? own : highest;
  }
  return MIN(scores, highest);
}

// Chooses among the members whose home is box `number`, or among the others. Returns how many it chose. `bounds` are
// theirs for the box, or null where there are none.
OUTLINE uint Choose(const Scan* scan, global List* list, global const Box* box, BoxTags tags, ushort number,
                    bool at_home, global const ushort* bounds) {
  const short first_index = box->first_index >> list->index_shift;
  const uint ranks = TagsInList(scan);
  if (tags.count > ranks) tags.count = 0;
  global const uchar8* bits = (global const uchar8*)scan->costs->bits;
  const bool restricted = list->restricted;
  const uint members = list->count;
  uint count = 0;
  for (uint first = 0; first < members; first += WIDTH) {
    Words to_beat = ScoresToBeat(list, first, first_index, tags, ranks);
    if (restricted) {
      to_beat &= AS(Words, (FLAGS_AT(list->ends, first) >= first_index) &
                               ((WORDS_AT(list->classes, first) & (ushort)box->classes) != (ushort)0));
    }
    WORDS_AT(list->to_beat, first) = to_beat;
    const Flags wanted = (WORDS_AT(list->homes, first) == number) ^ (short)(at_home ? 0 : -1);
    const uint mask = MaskOf(wanted & ((bounds != 0 ? WORDS_AT(bounds, first) : (Words)0) < to_beat));
#pragma unroll
    for (uint bit = 0; bit < WIDTH; bit += 8) {
      typedef ushort8 __attribute__((aligned(2))) Places;
      *(global Places*)(list->chosen + count) = CONVERT(ushort8, bits[mask >> bit & 255]) + (ushort)(first + bit);
      count += popcount(mask >> bit & 255);
    }
  }
  return count;
}
