// The kernel. Each work-item takes Launch::requests_per_item requests at a time until none are left, and answers them
// together by the variant's search, or one by one from their shortlists.

_Static_assert(sizeof(Scratch) + 8 * MAX_KEYS <= SCRATCH_BYTES, "the host gives too little scratch memory");

INLINE uint ScoreMetrics(global const Costs* costs, ushort8 starts, global const Record* candidate) {
  uint score = 0;
#pragma unroll
  for (uint metric = 0; metric < METRICS; ++metric) {
    score += costs->metrics[metric][starts[metric] + candidate->metrics[metric]] & -(candidate->known >> metric & 1);
  }
  return score;
}

OUTLINE void GoThroughShortlist(Scan* scan, uint slot) {
  const Range range = scan->ranges[scan->first + slot];
  global const uint* listed = scan->listed + range.first;
  global const Query* query = scan->queries + slot;
  const Bytes32 request = *(global const RecordCells*)scan->requests[scan->first + slot].cells;
  const ushort8 starts = MetricStarts(scan->requests + scan->first + slot);
  for (uint place = 0; place < range.count; ++place) {
    const uint index = CountBelow(scan, listed[place]);
    if (index >= query->end || scan->ids[index] != listed[place]) continue;
    global const Record* candidate = scan->records + index;
    const uint metrics = ScoreMetrics(scan->costs, starts, candidate);
    if (metrics > ScoreIn(query->worst)) continue;
    Offer(scan, slot, index, metrics + ScoreCells(scan->costs, request, *(global const RecordCells*)candidate->cells));
  }
}

// `memory` is the work-item's own.
INLINE void Answer(Scan* scan, global uchar* memory) {
  const uint requests = scan->launch.requests;
  const uint each_time = scan->launch.requests_per_item;
  scan->keys = (global ulong*)memory;
  global Scratch* scratch = (global Scratch*)(scan->keys + MAX_KEYS);
  scan->queries = scratch->queries;
  scan->pairs = 0;
  scan->pending = 0;
  while (!GivenUp(scan)) {
    scan->first = atomic_add(&scan->counters->next_request, each_time);
    if (scan->first >= requests) break;
    scan->slots = min(each_time, requests - scan->first);
    BeginQueries(scan);
    if (scan->launch.has_shortlists) {
      for (uint slot = 0; slot < scan->slots; ++slot) GoThroughShortlist(scan, slot);
    } else {
      Search(scan, scratch);
    }
    ConcludeQueries(scan);
  }
  Flush(scan);
  const uint before = atomic_add(&scan->counters->pairs_low, (uint)scan->pairs);
  atomic_add(&scan->counters->pairs_high, (uint)((scan->pairs + before) >> 32));
}

#ifndef DIRECT_NAME
// `buffer` holds the requests; then, at these 8-byte words, their ranges, the listed ids and the counters; and last the
// output. Without the hint, Intel's compiler tries to run several work-items in each vector, and never finishes.
kernel __attribute__((vec_type_hint(uchar16))) void answer(const Launch launch, global const Costs* costs,
                                                           global const uchar* tiles, global const Record* records,
                                                           global const uint* ids, global const uint* eligible,
                                                           global const uint* groups, global ulong* buffer,
                                                           uint ranges_at, uint listed_at, uint counters_at,
                                                           global uchar* memory) {
  Scan scan;
  scan.launch = launch;
  scan.costs = costs;
  scan.tiles = tiles;
  scan.records = records;
  scan.ids = ids;
  scan.eligible = eligible;
  scan.groups = groups;
  scan.requests = (global const Record*)buffer;
  scan.ranges = (global const Range*)(buffer + ranges_at);
  scan.listed = (global const uint*)(buffer + listed_at);
  scan.counters = (global Counters*)(buffer + counters_at);
  scan.output = (global ulong*)(scan.counters + 1);
  Answer(&scan, memory + get_global_id(0) * SCRATCH_BYTES);
}
#endif
