// The kernel. Each work-item takes Launch::requests_per_item requests at a time until none are left, and answers each
// in one of three ways: down the sieve, by a scan of every leaf together with its neighbours, or from its shortlist.
//
// Set when the program is built: SCAN_REQUESTS, the most requests that share one pass over the leaves.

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

INLINE void Begin(const Scan* scan, uint position, Query* query) {
  global const Record* request = scan->requests + position;
#pragma unroll
  for (uint word = 0; word < 4; ++word) {
    query->rows.words[word] = request->cells[word] & 0xF0F0F0F0F0F0F0F0;
    query->rows.words[4 + word] = request->cells[word] << 4 & 0xF0F0F0F0F0F0F0F0;
  }
#pragma unroll
  for (uint metric = 0; metric < METRICS; ++metric) {
    const uint known = -(request->known >> metric & 1);
    query->low[metric] = request->metrics[metric] * 0x01010101u & known;
    query->high[metric] = query->low[metric] | ~known;
  }
  query->end = request->limit > scan->ids[scan->launch.entries - 1] ? UINT_MAX : CountBelow(scan, request->limit);
  query->classes = request->classes;
  query->worst = KeyOf(request->bound, 0);
  query->position = position;
  query->kept = 0;
  Prime(query);
}

// Offers the leaf's candidates, the most promising first, for as long as their bounds let them count.
INLINE void Settle(const Scan* scan, Pending* pending, Query* query, global const Leaf* leaf, Bounds bounds) {
  for (int least = Least(&bounds); least <= Ceiling(query); least = Least(&bounds)) {
    const uint index = leaf->traits.first_index[Take(&bounds, least)];
    if (KeyOf(least, index) < query->worst) Offer(scan, pending, query, index);
  }
}

// Opens whichever tile has the lowest bound, among the children of all the nodes opened so far, until none can hold a
// better match. Returns how many leaves that took.
INLINE uint Sift(const Scan* scan, Pending* pending, Query* query) {
  Bounds open_bounds[MAX_OPEN_NODES];
  int open_least[MAX_OPEN_NODES];
  uint open_nodes[MAX_OPEN_NODES];
  uint open = 0;
  uint leaves = 0;
  for (uint tile = scan->launch.root;;) {
    if (tile & IS_LEAF) {
      global const Leaf* leaf = scan->leaves + (tile & ~IS_LEAF);
      Bounds bounds;
      BoundLeaf(scan->costs, leaf, query, 1, &bounds);
      Settle(scan, pending, query, leaf, bounds);
      ++leaves;
    } else {
      open_bounds[open] = BoundNode(scan->costs, scan->nodes + tile, query);
      open_least[open] = Least(&open_bounds[open]);
      open_nodes[open] = tile;
      open += open_least[open] <= Ceiling(query);
    }
    for (;;) {
      while (open > scan->launch.best_first_nodes && open_least[open - 1] > Ceiling(query)) --open;
      uint choice = NEVER << 8;
      for (uint slot = open > scan->launch.best_first_nodes ? open - 1 : 0; slot < open; ++slot) {
        choice = min(choice, open_least[slot] << 8 | slot);
      }
      const int least = choice >> 8;
      if (least > Ceiling(query)) return leaves;
      const uint slot = choice & 255;
      global const Node* node = scan->nodes + open_nodes[slot];
      const uint column = Take(&open_bounds[slot], least);
      open_least[slot] = Least(&open_bounds[slot]);
      tile = node->children[column];
      // A bound equal to the best score can still hide a lower id.
      if (KeyOf(least, node->traits.first_index[column]) < query->worst) break;
    }
  }
}

// Every leaf against `count` requests: a leaf is read once from memory, and once per TILE_REQUESTS from the cache.
static void ScanAll(const Scan* scan, Pending* pending, uint first, uint count) {
  Query queries[SCAN_REQUESTS + TILE_REQUESTS];
  for (uint r = 0; r < count + TILE_REQUESTS - 1; ++r) {
    Begin(scan, first + min(r, count - 1), &queries[r]);
    if (r >= count) queries[r].worst = 0;  // Fills the last tile, and matches nothing
  }
  for (global const Leaf* leaf = scan->leaves; leaf != scan->leaves + scan->launch.leaves; ++leaf) {
    for (Query* tile = queries; tile < queries + count; tile += TILE_REQUESTS) {
      Bounds bounds[TILE_REQUESTS];
      BoundLeaf(scan->costs, leaf, tile, TILE_REQUESTS, bounds);
#pragma unroll
      for (uint r = 0; r < TILE_REQUESTS; ++r) Settle(scan, pending, &tile[r], leaf, bounds[r]);
    }
  }
  for (uint r = 0; r < count; ++r) Conclude(scan, &queries[r]);
}

INLINE void GoThroughShortlist(const Scan* scan, Pending* pending, Query* query) {
  global const ulong* words = (global const ulong*)scan->requests;
  const uint2 range = ((global const uint2*)(words + scan->launch.ranges_at))[query->position];
  global const uint* listed = (global const uint*)(words + scan->launch.listed_at) + range.x;
  const uint end = min(query->end, scan->launch.entries);
  for (uint place = 0; place < range.y; ++place) {
    const uint index = CountBelow(scan, listed[place]);
    if (index < end && scan->ids[index] == listed[place] && (scan->records[index].classes & query->classes) != 0) {
      Offer(scan, pending, query, index);
    }
  }
}

kernel void answer(const Launch launch, global const Costs* costs, global const Node* nodes, global const Leaf* leaves,
                   global const Record* records, global const uint* ids, global const uint* eligible,
                   global const uint* groups, global long* buffer) {
  global Counters* counters = (global Counters*)(buffer + launch.counters_at);
  const Scan scan = {launch,
                     costs,
                     nodes,
                     leaves,
                     records,
                     ids,
                     eligible,
                     groups,
                     (global const Record*)buffer,
                     counters,
                     (global long*)(counters + 1)};
  Pending pending;
  pending.count = 0;
  ulong leaves_seen = 0;
  // Requests in a row for which the sieve skipped too little to pay. From two on, ever more requests are scanned
  // between one try of the sieve and the next.
  uint failures = 0;
  while (launch.k != 0 || counters->matches < launch.give_up_at) {
    uint position = atomic_add(&counters->next_request, launch.requests_per_item);
    if (position >= launch.requests) break;
    const uint end = min(position + launch.requests_per_item, launch.requests);
    while (position < end) {
      if (launch.sieve | launch.has_shortlists) {
        Query query;
        Begin(&scan, position++, &query);
        if (launch.has_shortlists) {
          GoThroughShortlist(&scan, &pending, &query);
        } else {
          const uint seen = Sift(&scan, &pending, &query);
          failures = seen > launch.leaves / 3 * 2 ? failures + 1 : 0;
          leaves_seen += seen;
        }
        Conclude(&scan, &query);
        if (failures < 2) continue;
      }
      const uint count =
          min(min(end - position, (uint)SCAN_REQUESTS), launch.sieve ? 2u << min(failures, 10u) : UINT_MAX);
      if (count != 0) ScanAll(&scan, &pending, position, count);
      position += count;
      leaves_seen += (ulong)count * launch.leaves;
    }
  }
  Flush(&scan, &pending);
  const uint before = atomic_add(&counters->leaves_low, (uint)leaves_seen);
  atomic_add(&counters->leaves_high, (uint)((leaves_seen + before) >> 32));
}
