// The kernel. Each work-item takes Launch::requests_per_item requests at a time until none are left, and answers each
// in one of three ways: down the sieve, by a scan of every leaf together with its neighbours, or from its shortlist.
//
// Set when the program is built: SCAN_REQUESTS, the most requests that share one pass over the leaves; CACHED_KIB, the
// size of the leaves past which it pays to fetch each one ahead.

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
  const ulong4 cells = vload4(0, request->cells);
  vstore4(cells & 0xF0F0F0F0F0F0F0F0, 0, query->rows.words);
  vstore4(cells << 4 & 0xF0F0F0F0F0F0F0F0, 1, query->rows.words);
  const uint8 known = -((uint8)request->known >> (uint8)(0, 1, 2, 3, 4, 5, 6, 7) & 1);
  const uint8 low = convert_uint8(vload8(0, request->metrics)) * 0x01010101u & known;
  vstore8(low, 0, query->low);
  vstore8(low | ~known, 0, query->high);
  query->end = request->limit > scan->ids[scan->launch.entries - 1] ? UINT_MAX : CountBelow(scan, request->limit);
  query->classes = request->classes;
  query->worst = KeyOf(request->bound, 0);
  query->position = position;
  query->kept = 0;
  query->far = false;
  Prime(query);
}

// The nodes that a request has opened, with their children's tickets and the first that it has not yet taken.
typedef struct {
  Bounds tickets[MAX_OPEN_NODES];
  uint next[MAX_OPEN_NODES];
  global const Node* nodes[MAX_OPEN_NODES];
} Frontier;

typedef struct {
  long key;  // No match in the tile has a lower one; LONG_MAX for no tile
  uint tile;
  uint group;
} Step;

// Takes the child with the lowest bound; or, where the frontier is nearly full, the lowest of the newest node.
INLINE Step NextStep(const Scan* scan, const Query* query, Frontier* frontier, uint* open) {
  const uint roomy = scan->launch.best_first_nodes;
  while (*open > roomy && BoundOf(frontier->next[*open - 1]) > Ceiling(query)) --*open;
  uint choice = NEVER << 8;
#pragma unroll 1
  for (uint slot = *open > roomy ? *open - 1 : 0; slot < *open; ++slot) {
    choice = min(choice, frontier->next[slot] << 8 | slot);
  }
  const uint ticket = choice >> 8;
  const int least = BoundOf(ticket);
  if (least > Ceiling(query)) return (Step){LONG_MAX, IS_LEAF, MIXED};
  const uint slot = choice & 255;
  const uint column = ticket % LANES;
  frontier->next[slot] = NextTicket(&frontier->tickets[slot], ticket);
  global const Node* node = frontier->nodes[slot];
  // A bound equal to the best score can still hide a lower id, so the key has the tile's first index.
  return (Step){KeyOf(least, node->traits.first_index[column]), node->children[column],
                scan->launch.has_groups
                    ? scan->groups[scan->launch.node_groups_at + (node - scan->nodes) * LANES + column]
                    : MIXED};
}

// Goes through the tiles in order of their bounds until none can hold a better match. Returns how many leaves that
// took.
INLINE uint Sift(const Scan* scan, Pending* pending, Query* query) {
  Frontier frontier;
  uint open = 0;
  uint leaves = 0;
  for (Step next = {0, scan->launch.root, MIXED}; next.key != LONG_MAX;) {
    const Step step = next;
    const bool worth_it = step.key < (step.group == MIXED ? query->worst : KeyToBeat(scan, query, step.group));
    if (worth_it && (step.tile & IS_LEAF) == 0) {
      global const Node* node = scan->nodes + step.tile;
      Prefetch(node->traits.first_index, 8 * LANES);
      const Bounds tickets = Tickets(BoundNode(scan->costs, node, query));
      frontier.tickets[open] = tickets;
      frontier.next[open] = Least(&tickets);
      frontier.nodes[open] = node;
      open += BoundOf(frontier.next[open]) <= Ceiling(query);
    }
    // A leaf adds nothing to the frontier, so the next tile can be on its way from memory while it is scored.
    next = NextStep(scan, query, &frontier, &open);
    if (worth_it && (step.tile & IS_LEAF) != 0) {
      if (scan->launch.leaves * sizeof(Leaf) > CACHED_KIB * 1024) {
        Prefetch(next.tile & IS_LEAF ? (global const void*)(scan->leaves + (next.tile & ~IS_LEAF))
                                     : (global const void*)(scan->nodes + next.tile),
                 sizeof(Leaf));
      }
      global const Leaf* leaf = scan->leaves + (step.tile & ~IS_LEAF);
      Bounds bounds;
      BoundLeaf(scan->costs, leaf, query, 1, &bounds);
      Settle(scan, pending, query, leaf, bounds);
      ++leaves;
    }
  }
  return leaves;
}

static void ScanTogether(const Scan* scan, Pending* pending, uint first, uint count) {
  Query queries[SCAN_REQUESTS + TILE_REQUESTS];
  for (uint r = 0; r < count + TILE_REQUESTS - 1; ++r) {
    Begin(scan, first + min(r, count - 1), &queries[r]);
    if (r >= count) queries[r].worst = 0;  // Fills the last tile, and matches nothing
  }
  ScanAll(scan, pending, queries, count);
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
                   global const uchar* planes, global const Record* records, global const uint* ids,
                   global const uint* eligible, global const uint* groups, global long* buffer) {
  global Counters* counters = (global Counters*)(buffer + launch.counters_at);
  const Scan scan = {launch,   costs,
                     nodes,    leaves,
                     planes,   records,
                     ids,      eligible,
                     groups,   (global const Record*)buffer,
                     counters, (global long*)(counters + 1)};
  Pending pending;
  pending.count = 0;
  ulong leaves_seen = 0;
  // Requests in a row for which the sieve skipped too little to pay. From two on, ever more requests are scanned
  // between one try of the sieve and the next.
  uint failures = 0;
  uint to_scan = launch.sieve | launch.has_shortlists ? 0 : UINT_MAX;
  while (launch.k != 0 || counters->matches < launch.give_up_at) {
    uint position = atomic_add(&counters->next_request, launch.requests_per_item);
    if (position >= launch.requests) break;
    const uint end = min(position + launch.requests_per_item, launch.requests);
    while (position < end) {
      if (to_scan != 0) {
        const uint count = min(min(end - position, to_scan), (uint)SCAN_REQUESTS);
        ScanTogether(&scan, &pending, position, count);
        position += count;
        to_scan -= count;
        leaves_seen += (ulong)count * launch.leaves;
        continue;
      }
      Query query;
      Begin(&scan, position++, &query);
      if (launch.has_shortlists) {
        GoThroughShortlist(&scan, &pending, &query);
      } else {
        const uint seen = Sift(&scan, &pending, &query);
        failures = seen > BreakEven(launch.leaves) ? failures + 1 : 0;
        if (failures >= 2) to_scan = 1u << min(2 * failures - 2, 8u);
        leaves_seen += seen;
      }
      Conclude(&scan, &query);
    }
  }
  Flush(&scan, &pending);
  const uint before = atomic_add(&counters->leaves_low, (uint)leaves_seen);
  atomic_add(&counters->leaves_high, (uint)((leaves_seen + before) >> 32));
}
