// The tile scorer in plain OpenCL C, for any device and any model.
//
// Every tile scorer gives the same few functions. Bounds holds, for each column of a tile, a number that no matching
// candidate there scores below, or NEVER.

typedef struct {
  ushort columns[LANES];
} Bounds;

INLINE void Prime(Query* query) {}

INLINE void Prefetch(global const void* start, uint bytes) {}

INLINE uint ByteOf(uint column) { return column % (LANES / 2) * 2 + column / (LANES / 2); }

INLINE ushort Finish(global const Costs* costs, global const Traits* traits, const Query* query, uint column,
                     uint sum) {
  const uint byte = ByteOf(column);
  for (uint metric = 0; metric < METRICS; ++metric) {
    const int above = (int)(uchar)query->low[metric] - traits->high[metric][byte];
    const int below = traits->low[metric][byte] - (int)(uchar)query->high[metric];
    sum += costs->metric_floors[metric][max(max(above, below), 0)];
  }
  const bool wanted = ((traits->classes[column] & query->classes) != 0) & (traits->first_index[column] < query->end);
  return wanted ? min(sum, (uint)NEVER) : NEVER;
}

INLINE Bounds BoundNode(global const Costs* costs, global const Node* node, const Query* query) {
  Bounds bounds;
  for (uint column = 0; column < LANES; ++column) {
    uint sum = 0;
    for (uint cell = 0; cell < 64; ++cell) {
      sum += costs->cell_floors[query->rows.bytes[cell] / 16][node->cells[cell][ByteOf(column)]];
    }
    bounds.columns[column] = Finish(costs, &node->traits, query, column, sum);
  }
  return bounds;
}

// `count` is 1 or TILE_REQUESTS.
INLINE void BoundLeaf(global const Costs* costs, global const Leaf* leaf, const Query* queries, const uint count,
                      Bounds* bounds) {
  for (uint column = 0; column < LANES; ++column) {
    uint sums[TILE_REQUESTS] = {0};
    for (uint pair = 0; pair < 32; ++pair) {
      const uint levels = leaf->cells[pair][ByteOf(column)];
      for (uint r = 0; r < count; ++r) {
        sums[r] += costs->cell[queries[r].rows.bytes[pair] + levels / 16] +
                   costs->cell[queries[r].rows.bytes[32 + pair] + levels % 16];
      }
    }
    for (uint r = 0; r < count; ++r) {
      bounds[r].columns[column] = Finish(costs, &leaf->traits, &queries[r], column, sums[r]);
    }
  }
}

INLINE int Least(const Bounds* bounds) {
  ushort least = NEVER;
  for (uint column = 0; column < LANES; ++column) least = min(least, bounds->columns[column]);
  return least;
}

// Each column's ticket in place of its bound.
INLINE Bounds Tickets(Bounds bounds) {
  for (uint column = 0; column < LANES; ++column) {
    bounds.columns[column] = CodeOf(bounds.columns[column]) * LANES + column;
  }
  return bounds;
}

// The least ticket above `last`, which is below NEVER; if there is none, NEVER or more.
INLINE uint NextTicket(const Bounds* tickets, uint last) {
  uint next = NEVER;
  for (uint column = 0; column < LANES; ++column) {
    next = min(next, tickets->columns[column] > last ? (uint)tickets->columns[column] : NEVER);
  }
  return next;
}

// Sets to NEVER the tickets above `last` in the columns of one group.
INLINE void DropAbove(Bounds* tickets, ushort last, global const uint* groups, uint group) {
  for (uint column = 0; column < LANES; ++column) {
    if (groups[column] == group && tickets->columns[column] > last) tickets->columns[column] = NEVER;
  }
}

// The exact cost of one candidate's cells.
INLINE uint ScoreCells(global const Costs* costs, const Query* query, global const Record* candidate) {
  global const uchar* pairs = (global const uchar*)candidate->cells;
  uint score = 0;
  for (uint pair = 0; pair < 32; ++pair) {
    score += costs->cell[query->rows.bytes[pair] + pairs[pair] / 16] +
             costs->cell[query->rows.bytes[32 + pair] + pairs[pair] % 16];
  }
  return score;
}
