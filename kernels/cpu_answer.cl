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
  global const ulong* words = (global const ulong*)scan->requests;
  const uint2 range = ((global const uint2*)(words + scan->launch.ranges_at))[scan->first + slot];
  global const uint* listed = (global const uint*)(words + scan->launch.listed_at) + range.x;
  global const Query* query = scan->queries + slot;
  const Bytes32 request = *(global const RecordCells*)scan->requests[scan->first + slot].cells;
  const ushort8 starts = MetricStarts(scan->requests + scan->first + slot);
  for (uint place = 0; place < range.y; ++place) {
    const uint index = CountBelow(scan, listed[place]);
    if (index >= query->end || scan->ids[index] != listed[place]) continue;
    global const Record* candidate = scan->records + index;
    const uint metrics = ScoreMetrics(scan->costs, starts, candidate);
    if (metrics > ScoreIn(query->worst)) continue;
    Offer(scan, slot, index, metrics + ScoreCells(scan->costs, request, *(global const RecordCells*)candidate->cells));
  }
}

kernel void answer(const Launch launch, global const Costs* costs, global const uchar* tiles,
                   global const Record* records, global const uint* ids, global const uint* eligible,
                   global const uint* groups, global ulong* buffer, global uchar* memory) {
  global ulong* keys = (global ulong*)(memory + get_global_id(0) * SCRATCH_BYTES);
  global Scratch* scratch = (global Scratch*)(keys + MAX_KEYS);
  global Counters* counters = (global Counters*)(buffer + launch.counters_at);
  Scan scan;
  scan.launch = launch;
  scan.costs = costs;
  scan.tiles = tiles;
  scan.records = records;
  scan.ids = ids;
  scan.eligible = eligible;
  scan.groups = groups;
  scan.requests = (global const Record*)buffer;
  scan.counters = counters;
  scan.output = (global ulong*)(counters + 1);
  scan.queries = scratch->queries;
  scan.keys = keys;
  scan.pairs = 0;
  scan.pending = 0;
  while (!GivenUp(&scan)) {
    scan.first = atomic_add(&counters->next_request, launch.requests_per_item);
    if (scan.first >= launch.requests) break;
    scan.slots = min(launch.requests_per_item, launch.requests - scan.first);
    BeginQueries(&scan);
    if (launch.has_shortlists) {
      for (uint slot = 0; slot < scan.slots; ++slot) GoThroughShortlist(&scan, slot);
    } else {
      Search(&scan, scratch);
    }
    ConcludeQueries(&scan);
  }
  Flush(&scan);
  const uint before = atomic_add(&counters->pairs_low, (uint)scan.pairs);
  atomic_add(&counters->pairs_high, (uint)((scan.pairs + before) >> 32));
}
