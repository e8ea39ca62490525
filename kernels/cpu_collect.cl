// What every search shares: a request's state, and the two collectors, which keep its k best or emit every match.
//
// A match is a key of score, index and group, so that keys order matches by score and then by id. The k best stand, in
// order, in the request's row of the output, where they become results at the end. The row starts full of keys that
// have the request's bound and no group. Emitted matches are triples of request, id and score; they are counted even
// where there is no room, so that the host knows how much to make.

#define PENDING_MATCHES 512

typedef struct {
  ulong worst;  // Only a key below this counts
  uint end;     // The limit, as an index
  ushort classes;
  ushort metric_starts[METRICS];  // Its part of each row of Costs::metrics
} __attribute__((aligned(32))) Query;

typedef struct {
  Launch launch;
  global const Costs* costs;
  global const void* tiles;  // The segment, as the variant's search wants it
  global const Record* records;
  global const uint* ids;
  global const uint* eligible;
  global const uint* groups;  // Of each entry; the tags follow
  global const Record* requests;
  global Counters* counters;
  global ulong* output;
  // The requests that the work-item has taken. A slot is a position among them.
  uint first;
  uint slots;
  global Query* queries;
  ulong pairs;
  uint pending;  // Matches not yet written out
  uint pending_words[3 * PENDING_MATCHES];
} Scan;

INLINE ulong KeyOf(ulong score, ulong index, uint group) { return score << 48 | index << 24 | group; }
INLINE uint ScoreIn(ulong key) { return key >> 48; }
INLINE uint IndexIn(ulong key) { return key >> 24 & 0xFFFFFF; }
INLINE uint GroupIn(ulong key) { return key & 0xFFFFFF; }

// The score that an entry from `first_index` on must be below, to come before the key.
INLINE ushort ScoreToBeat(ulong key, uint first_index) { return ScoreIn(key) + (first_index < IndexIn(key)); }

INLINE global ulong* RowOf(const Scan* scan, uint slot) {
  return scan->output + (size_t)(scan->first + slot) * scan->launch.k;
}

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

OUTLINE void BeginQueries(const Scan* scan) {
  const uint last_id = scan->ids[scan->launch.entries - 1];
  for (uint slot = 0; slot < scan->slots; ++slot) {
    global const Record* request = scan->requests + scan->first + slot;
    global Query* query = scan->queries + slot;
    const ushort8 known = (ushort8)request->known & (ushort8)(1, 2, 4, 8, 16, 32, 64, 128);
    const ushort8 metrics = CONVERT(ushort8, *(global const uchar8*)request->metrics);
    typedef ushort8 __attribute__((aligned(2))) Starts;  // The last falls in the query's padding
    *(global Starts*)query->metric_starts = known != (ushort)0 ? (ushort)255 - metrics : (ushort8)UNKNOWN_METRIC;
    query->worst = KeyOf(request->bound, 0, 0);
    query->end = request->limit > last_id ? scan->launch.entries : CountBelow(scan, request->limit);
    query->classes = request->classes;
    if (scan->launch.k == 1) continue;
    for (uint rank = 0; rank < scan->launch.k; ++rank) RowOf(scan, slot)[rank] = KeyOf(request->bound, 0, 0);
  }
}

// Turns the keys into results: id, score and two zero bytes.
OUTLINE void ConcludeQueries(const Scan* scan) {
  const uint k = scan->launch.k;
  for (uint slot = 0; slot < scan->slots; ++slot) {
    const uint bound = scan->requests[scan->first + slot].bound;
    global ulong* row = RowOf(scan, slot);
    for (uint rank = 0; rank < k; ++rank) {
      const ulong key = k == 1 ? scan->queries[slot].worst : row[rank];
      row[rank] = (ulong)ScoreIn(key) << 32 | (ScoreIn(key) < bound ? scan->ids[IndexIn(key)] : UINT_MAX);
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

// For k above 1, and a key below Query::worst. It takes the place of the last, or of an earlier one of its group.
INLINE void Keep(const Scan* scan, uint slot, ulong key) {
  const uint k = scan->launch.k;
  global ulong* row = RowOf(scan, slot);
  uint rank = k - 1;
  if (scan->launch.has_groups | scan->launch.has_shortlists) {
    for (rank = 0; rank < k - 1 && GroupIn(row[rank]) != GroupIn(key) && GroupIn(row[rank]) != 0;) ++rank;
    if (row[rank] <= key) return;
  }
  for (; rank > 0 && key < row[rank - 1]; --rank) row[rank] = row[rank - 1];
  row[rank] = key;
  const ulong past_margin = KeyOf(min(ScoreIn(row[0]) + scan->launch.margin + 1, (uint)NEVER), 0, 0);
  scan->queries[slot].worst = min(row[k - 1] - GroupIn(row[k - 1]), past_margin);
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
    vstore3((uint3)(scan->first + slot, scan->ids[index], score), 0, Emit(scan, 1));
  } else if (scan->launch.k == 1) {
    query->worst = key;
  } else {
    // Without DISTINCT each entry is a group of its own, since a shortlist may offer it twice.
    Keep(scan, slot, key | (scan->launch.has_groups ? scan->groups[index] : index + 1));
  }
}

INLINE Words Scale(Words sums, ushort unit) {
  return unit == 1 ? sums : sums * unit | AS(Words, sums > (ushort)(NEVER / max(unit, (ushort)1)));
}
