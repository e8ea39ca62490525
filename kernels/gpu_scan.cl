// Every request against every candidate, on a GPU: the skeleton around a filter. See gpu_common.cl.
//
// A group takes up to GROUP_REQUESTS requests, its rows, through one stretch of the candidates, a tile at a time. A
// stretch is a whole number of tiles. `candidates`, `eligible` and `groups` are padded to whole tiles, the records with
// ones of no class.
//
// Survivors of the filter are rare and scattered, so scoring each where it is found would idle the rest of its warp.
// They wait in a queue until there are enough for all the group. Those that then match are chained by row, and one
// work-item puts a row's matches in its list and lowers its score to beat. If a tile's survivors overflow the queue,
// the tile is filtered again with those lower scores.

#define TILE_VECTORS (TILE * VECTORS_PER_CANDIDATE)
#define OWN_VECTORS ((TILE_VECTORS + GROUP_SIZE - 1) / GROUP_SIZE)
#define QUEUE_SIZE (GROUP_SIZE * ITEMS_PER_REQUEST * 2)
#define INDEX_BITS 22
#define INDEX_MASK ((1 << INDEX_BITS) - 1)
#define END_OF_CHAIN 0xFFFF

typedef struct {
  uint to_beat[GROUP_REQUESTS];  // A candidate that comes after all those in the row's list must score below this
  uint chains[GROUP_REQUESTS];   // The place in the queue of the row's latest match
  uint queue[QUEUE_SIZE];        // Pairs: a row above an index
  uint links[QUEUE_SIZE];        // For a pair that matches: its score above the place of the match before it
  uint queued;                   // How many have ever asked for a place
  ushort cell[256];
} ScanMemory;

// One group's share of the work.
typedef struct {
  Job job;
  global ulong* lists;  // From its first row
  local ScanMemory* memory;
  uint rows;  // That have a request
} Share;

// As PositionOf, for a row of this group.
uint PositionIn(uint row) { return row * (uint)get_num_groups(0) + (uint)get_group_id(0); }

global const Record* RequestIn(const Share* share, uint row) { return RequestAt(&share->job, PositionIn(row)); }

uint RowOf(uint own) { return own * ROW_STEP + get_local_id(0) / ITEMS_PER_REQUEST; }

// For the tile at `index`. While a tile is repeated, its candidates may come before those in the list, and win a tie.
uint ScoreToBeat(const Share* share, uint row, uint index, bool repeated) {
  if (row >= share->rows || share->job.candidates[index].limit >= RequestIn(share, row)->limit) return 0;
  return share->memory->to_beat[row] + repeated;
}

// Moves to the queue as many of the survivors in `admitted` as fit. `dequeued` is the value that `queued` had when the
// queue was last emptied.
void Enqueue(local ScanMemory* memory, uint* survivors, uint admitted, uint index, uint dequeued) {
  uint count = 0;
#pragma unroll
  for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) count += popcount(survivors[own] & admitted);
  if (count == 0) return;
  uint place = atomic_add(&memory->queued, count) - dequeued;
#pragma unroll
  for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) {
    for (; (survivors[own] & admitted) != 0 && place < QUEUE_SIZE; survivors[own] &= survivors[own] - 1) {
      memory->queue[place++] = RowOf(own) << INDEX_BITS | (index + 31 - clz(survivors[own] & -survivors[own]));
    }
  }
}

void ScoreQueued(const Share* share, uint place) {
  const Job* job = &share->job;
  local ScanMemory* memory = share->memory;
  const uint row = memory->queue[place] >> INDEX_BITS;
  const uint index = memory->queue[place] & INDEX_MASK;
  const Record request = *RequestIn(share, row);
  const Record candidate = job->candidates[index];
  const uint score = ScoreOfMatch(job->tables, memory->cell, &request, &candidate);
  if (score == NO_MATCH) return;
  if (job->sizes.k == 0) {
    if (!Emit(job, PositionIn(row), candidate.limit, score)) atomic_min(&memory->to_beat[row], 0);
    return;
  }
  if (score > memory->to_beat[row]) return;
  // Under DISTINCT most matches lose to a better one of their group, and here the whole group can find that out.
  if (job->groups && HoldsBetterOfGroup(job, share->lists + row, KeyOf(job, score, index))) return;
  memory->links[place] = score << 16 | atomic_xchg(&memory->chains[row], place);
}

void ListMatches(const Share* share, uint row) {
  local ScanMemory* memory = share->memory;
  uint place = memory->chains[row];
  if (place == END_OF_CHAIN) return;
  memory->chains[row] = END_OF_CHAIN;
  while (place != END_OF_CHAIN) {
    ulong keys[KEYS_AT_ONCE];
#pragma unroll
    for (uint key = 0; key < KEYS_AT_ONCE; ++key) {
      keys[key] = EMPTY;
      if (place == END_OF_CHAIN) continue;
      keys[key] = KeyOf(&share->job, memory->links[place] >> 16, memory->queue[place] & INDEX_MASK);
      place = memory->links[place] & 0xFFFF;
    }
    Insert(&share->job, share->lists + row, keys);
  }
  memory->to_beat[row] = min(memory->to_beat[row], ScoreToEnter(&share->job, share->lists + row));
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

// Dimension 0 counts groups of requests, and dimension 1 stretches.
// It does not declare its group's size, since NVIDIA's compiler would then ignore the limit on its registers.
kernel void Scan(JOB_PARAMETERS) {
  local uint4 tile[TILE_VECTORS];
  local FilterMemory filter_memory;
  local ScanMemory memory;

  const uint item = get_local_id(0);
  const Job job = JOB;
  const Share share = {.job = job,
                       .lists = ListOf(&job, get_group_id(1), get_group_id(0) * sizes.group_rows),
                       .memory = &memory,
                       .rows = (sizes.requests - (uint)get_group_id(0) - 1) / (uint)get_num_groups(0) + 1};
  uint index = get_group_id(1) * sizes.stretch;
  const uint end = min(index + sizes.stretch, sizes.candidates);

  // Rows past the end of the batch load its last request, and have no score to beat, so none of their pairs survives.
  FilterState filter;
  LoadFilterTables(&filter_memory, tables);
#pragma unroll
  for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) {
    LoadRequest(&filter, &filter_memory, tables, RequestIn(&share, min(RowOf(own), share.rows - 1)), sizes.usable, own,
                RowOf(own));
  }
  LoadCellCosts(memory.cell, tables);
  for (uint row = item; row < share.rows; row += GROUP_SIZE) {
    memory.to_beat[row] = BoundOf(RequestIn(&share, row));
    memory.chains[row] = END_OF_CHAIN;
    Clear(&job, share.lists + row);
  }
  if (item == 0) memory.queued = 0;
  uint4 fetched[OWN_VECTORS];
  FetchTile(packed + index * VECTORS_PER_CANDIDATE, fetched);
  StoreTile(fetched, tile);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  const bool has_rows = item / ITEMS_IN_STEP * ITEMS_IN_STEP / ITEMS_PER_REQUEST < share.rows;
  const uint run = item % ITEMS_PER_REQUEST;
  const uint enough = min((uint)QUEUE_SIZE / 2, share.rows * (sizes.k == 0 ? QUEUE_SIZE : sizes.k));
  // At first there is nothing to beat, so each run of the first tile is let in by 2, 4, 8, 16 and then 32 candidates.
  uint admitted = sizes.k == 0 ? ~0u : 3;
  uint left[REQUESTS_PER_ITEM] = {0};  // Survivors that have not been queued
  uint dequeued = 0;
  bool repeated = false;
  bool drained = true;
  do {
    if (drained) {
#pragma unroll
      for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) {
        SetThreshold(&filter, &filter_memory, tables, own, RowOf(own),
                     ScoreToBeat(&share, RowOf(own), index, repeated));
      }
    }
    // The next tile travels while this one is filtered.
    const bool is_last = index + TILE >= end;
    FetchTile(packed + (is_last ? index : index + TILE) * VECTORS_PER_CANDIDATE, fetched);
    const uint allowed = eligible ? eligible[index / RUN + run] : ~0u;
    uint survivors[REQUESTS_PER_ITEM] = {0};
    if (has_rows) Filter(&filter, &filter_memory, tile, survivors);
#pragma unroll
    for (uint own = 0; own < REQUESTS_PER_ITEM; ++own) left[own] = survivors[own] & (repeated ? left[own] : allowed);
    Enqueue(&memory, left, admitted, index + run * RUN, dequeued);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint waiting = memory.queued - dequeued;
    const bool unfinished = waiting > QUEUE_SIZE || admitted != ~0u;
    drained = waiting >= enough || unfinished || repeated || is_last;
    repeated = unfinished;
    admitted *= admitted + 2;  // Twice as many ones
    if (!repeated) {
      StoreTile(fetched, tile);
      index += TILE;
    }
    if (drained) {
      for (uint place = item; place < min(waiting, (uint)QUEUE_SIZE); place += GROUP_SIZE) ScoreQueued(&share, place);
      dequeued += waiting;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    if (drained) {
      for (uint row = item; row < share.rows; row += GROUP_SIZE) ListMatches(&share, row);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  } while (index < end);
}

// Lays the candidates out for the filter: one work-item each.
kernel void Pack(global const Tables* tables, global const Record* candidates, uint usable, global uint4* packed) {
  PackCandidate(tables, candidates, usable, get_global_id(0), packed);
}
