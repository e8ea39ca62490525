// The best matches of each request, on a GPU: the skeleton around a filter. See gpu_common.cl.
//
// A group takes GROUP_REQUESTS requests through one stretch of the candidates, a tile at a time. A stretch is a whole
// number of tiles and at most 65,536 candidates, so a match is one word, its key: the score above its offset in the
// stretch. The lowest key is the best match. `candidates` and `kinds` are padded to whole tiles, the
// records with ones of no class.
//
// The k best come from k passes. Each leaves out the kinds that earlier passes took, where a candidate's kind is its
// label's group for DISTINCT, and otherwise its index.
//
// Survivors of the filter are rare and scattered, so scoring each where it is found would idle the rest of its warp.
// They wait in a queue until there are enough for all the group.

#define ROW_STEP (GROUP_SIZE / ITEMS_PER_REQUEST)
#define GROUP_REQUESTS (ROW_STEP * REQUESTS_PER_ITEM)
#define TILE_VECTORS (TILE * VECTORS_PER_CANDIDATE)
#define OWN_VECTORS ((TILE_VECTORS + GROUP_SIZE - 1) / GROUP_SIZE)
#define QUEUE_SIZE (ITEMS_PER_REQUEST * 2 * GROUP_SIZE)
#define SEEDS 8  // Candidates that are scored outright, so that the first tile has something to beat

typedef struct {
  uint best[GROUP_REQUESTS];
  uint queue[QUEUE_SIZE];  // Pairs: a row above an offset
  uint queued;             // How many have ever asked for a place
  ushort cell[256];
} ScanMemory;

// One group's share of the work.
typedef struct {
  global const Tables* tables;
  global const Record* requests;
  global const Record* candidates;
  global const uint* kinds;
  global const uint* taken;
  local ScanMemory* memory;
  uint request_count;
  uint last_row;
  uint first;
  uint pass;
} Share;

uint KindOf(global const uint* kinds, uint index) { return kinds ? kinds[index] : index; }

// Rows past the end of the batch load its last request, and have no score to beat, so none of their pairs survives.
global const Record* RequestOf(const Share* share, uint row) { return share->requests + min(row, share->last_row); }

uint RowOf(uint own) { return own * ROW_STEP + get_local_id(0) / ITEMS_PER_REQUEST; }

uint LowestBit(uint bits) { return 31 - clz(bits & -bits); }

void ScorePair(const Share* share, uint pair) {
  for (uint earlier = 0; earlier < share->pass; ++earlier) {
    const uint taken = share->taken[earlier * share->request_count + (pair >> 16)];
    if (taken == KindOf(share->kinds, share->first + (pair & 0xFFFF))) return;
  }
  const Record request = share->requests[pair >> 16];
  const Record candidate = share->candidates[pair & 0xFFFF];
  if ((request.classes_and_bound & candidate.classes_and_bound & 0xFFFF) == 0 || candidate.limit >= request.limit)
    return;
  const uint score = min(ExactScore(share->tables, share->memory->cell, &request, &candidate), 0xFFFFu);
  atomic_min(&share->memory->best[pair >> 16], score << 16 | (pair & 0xFFFF));
}

// The score that a candidate from `offset` on must be below. A tie counts only if the best so far stands later.
uint ScoreToBeat(const Share* share, uint row, uint offset) {
  if (row > share->last_row || share->candidates[offset].limit >= share->requests[row].limit) return 0;
  return (((volatile local uint*)share->memory->best)[row] + 0xFFFF - offset) >> 16;
}

// `dequeued` is the value that `queued` had when the queue was last emptied.
void Enqueue(const Share* share, uint* survivors, uint offset, uint dequeued) {
  uint count = 0;
#pragma unroll
  for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) count += popcount(survivors[own]);
  uint place = atomic_add(&share->memory->queued, count) - dequeued;
#pragma unroll
  for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) {
    for (; survivors[own] != 0 && place < QUEUE_SIZE; survivors[own] &= survivors[own] - 1, --count) {
      share->memory->queue[place++] = RowOf(own) << 16 | (offset + LowestBit(survivors[own]));
    }
  }
  // With the queue full, most work-items have survivors, and lose little by scoring their own. Shifting the array
  // keeps it in registers, which indexing it would not.
#pragma unroll 1
  for (uint own = 0; count > 0;) {
    if (survivors[0] != 0) {
      ScorePair(share, RowOf(own) << 16 | (offset + LowestBit(survivors[0])));
      survivors[0] &= survivors[0] - 1;
      --count;
    } else {
#pragma unroll
      for (uint next = 1; next < REQUESTS_PER_ITEM; ++next) survivors[next - 1] = survivors[next];
      ++own;
    }
  }
}

void FetchTile(global const uint4* tile, uint4* fetched) {
#pragma unroll
  for (uint own = 0; own < OWN_VECTORS; ++own) {
    const uint place = own * GROUP_SIZE + get_local_id(0);
    fetched[own] = tile[TILE_VECTORS % GROUP_SIZE == 0 ? place : min(place, (uint)TILE_VECTORS - 1)];
  }
}

void StoreTile(const uint4* fetched, local uint4* tile) {
#pragma unroll
  for (uint own = 0; own < OWN_VECTORS; ++own) {
    const uint place = own * GROUP_SIZE + get_local_id(0);
    if (TILE_VECTORS % GROUP_SIZE == 0 || place < TILE_VECTORS) tile[place] = fetched[own];
  }
}

// Dimension 0 counts groups of requests, and dimension 1 stretches. `scratch` is taken[k][request], then
// keys[stretch][request]. `kinds` may be null, and so may `eligible`, a padded bit set over the candidates.
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void Scan(
    global const Tables* restrict tables, global const Record* restrict requests, uint request_count,
    global const Record* restrict candidates, global const uint4* restrict packed, uint candidate_count, uint stretch,
    uint usable, global const uint* restrict eligible, global const uint* restrict kinds, uint k, uint pass,
    global uint* scratch) {
  local uint4 tile[TILE_VECTORS];
  local FilterMemory filter_memory;
  local ScanMemory memory;

  const uint item = get_local_id(0);
  const uint first_request = get_group_id(0) * GROUP_REQUESTS;
  const uint first = get_group_id(1) * stretch;
  const uint length = min(stretch, candidate_count - first);
  const Share share = {.tables = tables,
                       .requests = requests + first_request,
                       .candidates = candidates + first,
                       .kinds = kinds,
                       .taken = scratch + first_request,
                       .memory = &memory,
                       .request_count = request_count,
                       .last_row = request_count - first_request - 1,
                       .first = first,
                       .pass = pass};
  packed += (size_t)first * VECTORS_PER_CANDIDATE;

  FilterState filter;
  LoadFilterTables(&filter_memory, tables);
#pragma unroll
  for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) {
    LoadRequest(&filter, &filter_memory, tables, RequestOf(&share, RowOf(own)), usable, own, RowOf(own));
  }
  for (uint place = item; place < 256; place += GROUP_SIZE) memory.cell[place] = tables->cell[place];
  for (uint row = item; row < GROUP_REQUESTS; row += GROUP_SIZE) {
    memory.best[row] = RequestOf(&share, row)->classes_and_bound & 0xFFFF0000;
  }
  if (item == 0) memory.queued = 0;
  uint4 fetched[OWN_VECTORS];
  FetchTile(packed, fetched);
  StoreTile(fetched, tile);
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint rows = min((uint)GROUP_REQUESTS, share.last_row + 1);
  const uint seeds = eligible ? eligible[first / RUN] : ~0u;
  for (uint place = item; place < rows * SEEDS; place += GROUP_SIZE) {
    if (seeds >> place % SEEDS & 1) ScorePair(&share, place / SEEDS << 16 | place % SEEDS);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const bool has_rows = item / ITEMS_IN_STEP * ITEMS_IN_STEP / ITEMS_PER_REQUEST < rows;
  uint dequeued = 0;
  bool improved = true;
  for (uint offset = 0; offset < length; offset += TILE) {
    if (improved) {
#pragma unroll
      for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) {
        SetThreshold(&filter, &filter_memory, tables, own, RowOf(own), ScoreToBeat(&share, RowOf(own), offset));
      }
    }
    // The next tile travels while this one is filtered.
    const bool is_last = offset + TILE >= length;
    FetchTile(packed + (is_last ? offset : offset + TILE) * VECTORS_PER_CANDIDATE, fetched);

#pragma unroll 1
    for (uint step = 0; has_rows && step < TILE / RUN; step += ITEMS_PER_REQUEST) {
      const uint run = step + item % ITEMS_PER_REQUEST;
      const uint allowed = eligible ? eligible[(first + offset) / RUN + run] : ~0u;
      uint survivors[REQUESTS_PER_ITEM] = {0};
      Filter(&filter, &filter_memory, tile, run, survivors);
      uint any_survivor = 0;
#pragma unroll
      for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) any_survivor |= survivors[own] &= allowed;
      if (any_survivor != 0) Enqueue(&share, survivors, offset + run * RUN, dequeued);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    StoreTile(fetched, tile);
    const uint waiting = memory.queued - dequeued;
    improved = waiting >= min((uint)GROUP_SIZE, rows) || is_last;
    if (improved) {
      for (uint place = item; place < min(waiting, (uint)QUEUE_SIZE); place += GROUP_SIZE) {
        ScorePair(&share, memory.queue[place]);
      }
      dequeued += waiting;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (uint row = item; row < rows; row += GROUP_SIZE) {
    scratch[(k + get_group_id(1)) * request_count + first_request + row] = memory.best[row];
  }
}

// A request's result for this pass, from its keys. Stretches ascend, so the earliest wins a tie.
kernel void Choose(global const Record* requests, uint request_count, global const Record* candidates,
                   uint candidate_count, uint stretch, global const uint* kinds, uint k, uint pass,
                   global uint* scratch) {
  global uint2* results = (global uint2*)(requests + request_count);
  const uint request = get_global_id(0);
  if (request >= request_count) return;
  uint score = requests[request].classes_and_bound >> 16;
  uint index = ~0u;
  for (uint each = 0; each * stretch < candidate_count; ++each) {
    const uint key = scratch[(k + each) * request_count + request];
    if (key >> 16 < score) {
      score = key >> 16;
      index = each * stretch + (key & 0xFFFF);
    }
  }
  const bool matched = index < candidate_count;
  scratch[pass * request_count + request] = matched ? KindOf(kinds, index) : ~0u;
  results[request * k + pass] = (uint2)(matched ? candidates[index].limit : ~0u, score);
}

// Lays the candidates out for the filter: one work-item each.
kernel void Pack(global const Tables* tables, global const Record* candidates, uint usable, global uint4* packed) {
  PackCandidate(tables, candidates, usable, get_global_id(0), packed);
}
