// The plain scan for any model: every leaf against `count` requests. A leaf is read once from memory, and once per
// TILE_REQUESTS from the cache. `queries` is padded to whole tiles.

// The sieve pays while it opens fewer leaves than this.
INLINE uint BreakEven(uint leaves) { return leaves / 3 * 2; }

static void ScanAll(const Scan* scan, Pending* pending, Query* queries, uint count) {
  global const Costs* costs = scan->costs;
  for (global const Leaf* leaf = scan->leaves; leaf != scan->leaves + scan->launch.leaves; ++leaf) {
    for (Query* tile = queries; tile < queries + count; tile += TILE_REQUESTS) {
      Bounds bounds[TILE_REQUESTS];
      BoundLeaf(costs, leaf, tile, TILE_REQUESTS, bounds);
#pragma unroll
      for (uint r = 0; r < TILE_REQUESTS; ++r) Settle(scan, pending, &tile[r], leaf, bounds[r]);
    }
  }
}
