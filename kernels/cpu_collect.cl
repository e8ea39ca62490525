// What every search shares: a request's state, and the two collectors, which keep its k best or emit every match.
//
// A match is a key of score, index and group, so that keys order matches by score and then by id. The k best stand, in
// order, in the request's row of keys, and become results at the end. The row starts full of keys that
// have the request's bound and no group. Emitted matches are triples of request, id and score; they are counted even
// where there is no room, so that the host knows how much to make.

#define PENDING_MATCHES 512
#define FEW_KEYS 4

typedef struct {
  ulong worst;  // Only a key below this counts
  uint end;     // The limit, as an index
  ushort classes;
} Query;

typedef struct {
  uint first;
  uint count;
} Range;

typedef struct {
  Launch launch;
  global const Costs* costs;
  global const void* tiles;  // The segment, as the variant's search wants it
  global const Record* records;
  global const uint* ids;
  global const uint* eligible;
  global const uint* groups;  // Of each entry; the tags follow
  global const Record* requests;
  global const Range* ranges;  // Of each request's shortlist in `listed`
  global const uint* listed;
  global Counters* counters;
  global ulong* output;
  // The host gives all the above. Then the requests that the work-item has taken. A slot is a position among them.
  uint first;
  uint slots;
  global Query* queries;
  global ulong* keys;
  ulong pairs;
  uint pending;  // Matches not yet written out
  uint pending_words[3 * PENDING_MATCHES];
} Scan;

INLINE ulong KeyOf(ulong score, ulong index, uint group) { return score << 44 | index << 22 | group; }
INLINE uint ScoreIn(ulong key) { return key >> 44; }
INLINE uint IndexIn(ulong key) { return key >> 22 & 0x3FFFFF; }
INLINE uint GroupIn(ulong key) { return key & 0x3FFFFF; }

// The score that an entry from `first_index` on must be below, to come before the key.
INLINE ushort ScoreToBeat(ulong key, uint first_index) { return ScoreIn(key) + (first_index < IndexIn(key)); }

INLINE global ulong* RowOf(const Scan* scan, uint slot) { return scan->keys + slot * scan->launch.row_keys; }

INLINE bool IsEligible(const Scan* scan, uint index) {
  return !scan->launch.has_eligible || (scan->eligible[index / 32] >> index % 32 & 1) != 0;
}

INLINE bool GivenUp(const Scan* scan) {
  return scan->launch.k == 0 && ((volatile global Counters*)scan->counters)->matches >= scan->launch.give_up_at;
}

// How many of the segment's ids are below `id`.
INLINE uint CountBelow(const Scan* scan, uint id) {
  const uint entries = scan->launch.entries;
  const uint first_id = scan->ids[0];
  if (scan->ids[entries - 1] - first_id == entries - 1) return min(max(id, first_id) - first_id, entries);
  uint low = 0;
  for (uint high = entries; low < high;) {
    const uint middle = low + (high - low) / 2;
    if (scan->ids[middle] < id) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Where the request's part of each row of Costs::metrics starts. The eighth number means nothing.
INLINE ushort8 MetricStarts(global const Record* request) {
  const ushort8 known = (ushort8)request->known & (ushort8)(1, 2, 4, 8, 16, 32, 64, 128);
  const ushort8 metrics = CONVERT(ushort8, *(global const RecordMetrics*)request->metrics);
  return known != (ushort)0 ? (ushort)255 - metrics : (ushort8)UNKNOWN_METRIC;
}

OUTLINE void BeginQueries(const Scan* scan) {
  const uint entries = scan->launch.entries;
  const uint last_id = scan->ids[entries - 1];
  global const Record* request = scan->requests + scan->first;
  for (global Query *query = scan->queries, *end = query + scan->slots; query != end; ++query, ++request) {
    query->worst = KeyOf(request->bound, 0, 0);
    query->end = request->limit > last_id ? entries : CountBelow(scan, request->limit);
    query->classes = request->classes;
  }
  for (uint slot = 0, keys = scan->launch.row_keys; keys > 1 && slot < scan->slots; ++slot) {
    global ulong* row = RowOf(scan, slot);
    const ulong worst = scan->queries[slot].worst;
    for (uint rank = 0; rank < keys; ++rank) row[rank] = worst;
  }
}

// Turns the keys into results: id, score and two zero bytes.
OUTLINE void ConcludeQueries(const Scan* scan) {
  const uint k = scan->launch.k;
  global const uint* ids = scan->ids;
  global const Record* requests = scan->requests + scan->first;
  global ulong* result = scan->output + (size_t)scan->first * k;
  for (uint slot = 0, slots = scan->slots; slot < slots; ++slot) {
    const uint bound = requests[slot].bound;
    global const ulong* row = k == 1 ? &scan->queries[slot].worst : RowOf(scan, slot);
#pragma unroll 1
    for (uint rank = 0; rank < k; ++rank) {
      *result++ = (ulong)ScoreIn(row[rank]) << 32 | ids[IndexIn(row[rank])] | -(uint)(ScoreIn(row[rank]) >= bound);
    }
  }
}

OUTLINE void Flush(Scan* scan) {
  if (scan->pending != 0 && !GivenUp(scan)) {
    const uint first = atomic_add(&scan->counters->matches, scan->pending);
    if (first + scan->pending <= scan->launch.match_room) {
      global uint* words = (global uint*)scan->output + 3 * (size_t)first;
      for (uint word = 0; word < 3 * scan->pending; ++word) words[word] = scan->pending_words[word];
    }
  }
  scan->pending = 0;
}

// Room for `count` matches, up to WIDTH, which the caller fills in.
INLINE uint* Emit(Scan* scan, uint count) {
  if (scan->pending + count > PENDING_MATCHES) Flush(scan);
  scan->pending += count;
  return scan->pending_words + 3 * (scan->pending - count);
}

INLINE void SettleWorst(const Scan* scan, uint slot) {
  global const ulong* row = RowOf(scan, slot);
  const ulong last = row[scan->launch.k - 1];
  const ulong past_margin = KeyOf(min(ScoreIn(row[0]) + scan->launch.margin + 1, (uint)NEVER), 0, 0);
  scan->queries[slot].worst = min(last - GroupIn(last), past_margin);
}

// For k above 1. The key takes the place of the last, or of an earlier one of its group, if it is below that.
INLINE void Keep(const Scan* scan, uint slot, ulong key) {
  global ulong* row = RowOf(scan, slot);
  // Each key in turn stays or moves down, until one of the same group has been met.
  const uint group = GroupIn(key);
  for (uint rank = 0, k = scan->launch.k; rank < k; ++rank) {
    const ulong held = row[rank];
    row[rank] = min(held, key);
    key = max(held, key) | -(ulong)(GroupIn(held) == group);
    if (k > FEW_KEYS && (key == ULONG_MAX || GroupIn(held) == 0)) break;
  }
  SettleWorst(scan, slot);
}

// The same for several keys without groups, where a row is whole vectors. Each vector passes on what falls out of it.
INLINE void KeepAll(const Scan* scan, uint slot, long* keys, uint count) {
  global long16* row = (global long16*)RowOf(scan, slot);
  for (uint first = 0; first < scan->launch.k; first += 16, ++row) {
    long16 held = *row;
    for (uint turn = 0; turn < count; ++turn) {
      const long16 key = keys[turn];
      const long16 moved = MAX(held, key);
      held = MIN(held, AS(long16, __builtin_shufflevector(key, moved, SIXTEEN(15))));
      keys[turn] = moved.sf;
    }
    *row = held;
  }
  SettleWorst(scan, slot);
}

// Collects one candidate, if it counts.
INLINE void Offer(Scan* scan, uint slot, uint index, uint score) {
  global Query* query = scan->queries + slot;
  const ulong key = KeyOf(min(score, (uint)NEVER), index, 0);
  if (key >= query->worst || index >= query->end || (scan->records[index].classes & query->classes) == 0 ||
      !IsEligible(scan, index)) {
    return;
  }
  if (scan->launch.k == 0) {
    uint* words = Emit(scan, 1);
    words[0] = scan->first + slot;
    words[1] = scan->ids[index];
    words[2] = score;
  } else if (scan->launch.k == 1) {
    query->worst = key;
  } else {
    // Without DISTINCT each entry is a group of its own, since a shortlist may offer it twice.
    Keep(scan, slot, key | (scan->launch.has_groups ? scan->groups[index] : index + 1));
  }
}

INLINE void Scale(Words* sums, const uint count, ushort unit) {
  if (__builtin_expect(unit == 1, 1)) return;
  const ushort most = NEVER / max(unit, (ushort)1);
  FOR_TILE(r, count) sums[r] = sums[r] * unit | AS(Words, sums[r] > most);
}
