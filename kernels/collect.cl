// The exact score, and the two collectors: keep the k best, or emit every match.
//
// A match is the key score << 32 | index, so that keys order matches by score and then by id. The k best stand, in
// order, in the request's row of the output, where they become results at the end. Emitted matches are triples of
// request, id and score; they are counted even where there is no room, so that the host knows how much to make.

#define PENDING_MATCHES 32
#define FAR 1024

typedef struct {
  Launch launch;
  global const Costs* costs;
  global const Node* nodes;
  global const Leaf* leaves;
  global const uchar* planes;
  global const Record* records;
  global const uint* ids;
  global const uint* eligible;
  global const uint* groups;
  global const Record* requests;
  global Counters* counters;
  global long* output;
} Scan;

// Matches that a work-item has not yet written out.
typedef struct {
  uint count;
  uint words[3 * PENDING_MATCHES];
} Pending;

INLINE long KeyOf(uint score, uint index) { return (long)score << 32 | index; }

// The highest score that can still count.
INLINE int Ceiling(const Query* query) { return (int)((query->worst - 1) >> 32); }

INLINE uint ScoreMetrics(global const Costs* costs, global const Record* request, global const Record* candidate) {
  const uint known = request->known & candidate->known;
  uint score = 0;
#pragma unroll
  for (uint metric = 0; metric < METRICS; ++metric) {
    score +=
        costs->metrics[metric][255 + request->metrics[metric] - candidate->metrics[metric]] & -(known >> metric & 1);
  }
  return score;
}

static void Flush(const Scan* scan, Pending* pending) {
  if (pending->count != 0 && scan->counters->matches < scan->launch.give_up_at) {
    const uint first = atomic_add(&scan->counters->matches, pending->count);
    if (first + pending->count <= scan->launch.match_room) {
      global uint* words = (global uint*)scan->output + 3 * (size_t)first;
      for (uint word = 0; word < 3 * pending->count; ++word) words[word] = pending->words[word];
    }
  }
  pending->count = 0;
}

INLINE void Emit(const Scan* scan, Pending* pending, const Query* query, long key) {
  uint* words = pending->words + 3 * pending->count;
  words[0] = query->position;
  words[1] = scan->ids[(uint)key];
  words[2] = key >> 32;
  if (++pending->count == PENDING_MATCHES) Flush(scan, pending);
}

// Without DISTINCT, each entry is a group of its own.
INLINE uint GroupOf(const Scan* scan, uint index) {
  return scan->launch.has_groups ? scan->groups[scan->launch.entry_groups_at + index] : index;
}

// Where the group stands among the best so far; Query::kept if nowhere.
INLINE uint RankOf(const Scan* scan, const Query* query, uint group) {
  global const long* row = scan->output + (size_t)query->position * scan->launch.k;
  uint rank = 0;
  while (rank < query->kept && GroupOf(scan, row[rank]) != group) ++rank;
  return rank;
}

// Only a key below this counts, for an entry of the group.
INLINE long KeyToBeat(const Scan* scan, const Query* query, uint group) {
  const uint rank = RankOf(scan, query, group);
  return rank < query->kept ? scan->output[(size_t)query->position * scan->launch.k + rank] : query->worst;
}

INLINE void KeepBest(const Scan* scan, Query* query, long key) {
  const uint k = scan->launch.k;
  global long* row = scan->output + (size_t)query->position * k;
  // The key takes the place of the last, or of an earlier one of its group; a shortlist may offer an entry twice.
  const bool repeats = scan->launch.has_groups | scan->launch.has_shortlists;
  uint slot = min(repeats ? RankOf(scan, query, GroupOf(scan, key)) : query->kept, k - 1);
  if (slot < query->kept && row[slot] <= key) return;
  query->kept += slot == query->kept;
  for (; slot > 0 && key < row[slot - 1]; --slot) row[slot] = row[slot - 1];
  row[slot] = key;
  if (query->kept == k) query->worst = row[k - 1];
}

// The entry is within the request's classes and limit.
static void Offer(const Scan* scan, Pending* pending, Query* query, uint index) {
  if (scan->launch.has_eligible && (scan->eligible[index / 32] >> index % 32 & 1) == 0) return;
  global const Record* candidate = scan->records + index;
  const uint metrics = ScoreMetrics(scan->costs, scan->requests + query->position, candidate);
  if ((int)metrics > Ceiling(query)) return;
  const long key = KeyOf(metrics + ScoreCells(scan->costs, query, candidate), index);
  if (scan->launch.k == 1) {
    query->worst = min(query->worst, key);
  } else if (key < query->worst) {
    if (scan->launch.k == 0) {
      Emit(scan, pending, query, key);
    } else {
      KeepBest(scan, query, key);
    }
  }
}

// Offers the leaf's candidates, the most promising first, for as long as their bounds let them count.
INLINE void Settle(const Scan* scan, Pending* pending, Query* query, global const Leaf* leaf, Bounds bounds) {
  if (Least(&bounds) > Ceiling(query)) return;
  Bounds tickets = Tickets(bounds);
  for (uint ticket = Least(&tickets); BoundOf(ticket) <= Ceiling(query); ticket = NextTicket(&tickets, ticket)) {
    const int least = BoundOf(ticket);
    const uint column = ticket % LANES;
    const uint index = leaf->traits.first_index[column];
    if (scan->launch.has_groups) {
      global const uint* groups = scan->groups + (leaf - scan->leaves) * LANES;
      if (KeyOf(least, index) < KeyToBeat(scan, query, groups[column])) Offer(scan, pending, query, index);
      const uint last = CodeOf(KeyToBeat(scan, query, groups[column]) >> 32) * LANES + LANES - 1;
      DropAbove(&tickets, last, groups, groups[column]);
    } else if (KeyOf(least, index) < query->worst) {
      Offer(scan, pending, query, index);
    }
    query->far = Ceiling(query) > FAR;
  }
}

// Turns the keys into results: id, score and two zero bytes.
INLINE void Conclude(const Scan* scan, const Query* query) {
  const uint k = scan->launch.k;
  const uint bound = scan->requests[query->position].bound;
  global long* row = scan->output + (size_t)query->position * k;
  for (uint rank = 0; rank < k; ++rank) {
    const long key = k == 1 || rank >= query->kept ? query->worst : row[rank];
    row[rank] = KeyOf(key >> 32, key >> 32 < bound ? scan->ids[(uint)key] : UINT_MAX);
  }
}
