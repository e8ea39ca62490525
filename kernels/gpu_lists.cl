// What the GPU kernels do with a match, and the kernels that need no filter. See gpu_common.cl.
//
// A request's candidates are cut into parts, so that a few requests can fill the device. Each part keeps a list of its
// k best matches, and Finish merges them. A match is one number, its key: score, index and group, from the top down in
// 16, 24 and 24 bits. Lists ascend, and hold at most one match of a group. Without DISTINCT, a group is one candidate.
// With a k of 0 there are no lists, and every match is written out.

#define NO_MATCH 0xFFFFFFFFu
#define EMPTY ULONG_MAX
#define SLOTS_AT_ONCE 4  // Of a list: they are loaded together, so that their waits overlap
#define KEYS_AT_ONCE 4   // That one pass over a list inserts

// As Sizes in engine/opencl/gpu_kernel.cpp, which explains it.
typedef struct {
  uint requests;
  uint rows;
  uint group_rows;
  uint candidates;
  uint usable;
  uint k;
  uint margin;
  uint parts;
  uint stretch;
  uint room;
  uint most_matches;
  uint ranges_at;
  uint listed_at;
  uint output_at;
} Sizes;

// What each kernel of a launch is given.
typedef struct {
  Sizes sizes;
  global const Tables* tables;
  global const Record* candidates;
  global const uint* groups;  // May be null
  global uint* buffer;        // The requests, and then as `sizes` says
  global ulong* lists;        // [part][slot][row]
} Job;

// `eligible`, a bit set over the candidates, may be null.
#define JOB_PARAMETERS                                                                                               \
  Sizes sizes, global const Tables *restrict tables, global const Record *restrict candidates,                       \
      global const uint4 *restrict packed, global const uint *restrict eligible, global const uint *restrict groups, \
      global uint *restrict buffer, global ulong *restrict lists
#define JOB {sizes, tables, candidates, groups, buffer, lists}

// Hard requests come in bursts, such as the specks of a picture, and would hold one group up. So the requests are dealt
// out to the groups like cards. The last rows of a group may get a position past the end.
uint PositionOf(const Job* job, uint row) {
  const uint group_rows = job->sizes.group_rows;
  return row < job->sizes.rows ? row % group_rows * (job->sizes.rows / group_rows) + row / group_rows : UINT_MAX;
}

global const Record* RequestAt(const Job* job, uint position) { return (global const Record*)job->buffer + position; }

uint BoundOf(global const Record* request) { return request->classes_and_bound >> 16; }

void LoadCellCosts(local ushort* cell, global const Tables* tables) {
  for (uint place = get_local_id(0); place < 256; place += get_local_size(0)) cell[place] = tables->cell[place];
}

// NO_MATCH where `classes`, `limit` or `bound` forbid it.
uint ScoreOfMatch(global const Tables* tables, local const ushort* cell, const Record* request,
                  const Record* candidate) {
  const uint score = ExactScore(tables, cell, request, candidate);
  const bool matches = ((request->classes_and_bound & candidate->classes_and_bound & 0xFFFF) != 0) &
                       (candidate->limit < request->limit) & (score < request->classes_and_bound >> 16);
  return matches ? score : NO_MATCH;
}

// Matches that find no room are only counted. Returns false once there are more than anyone wants.
bool Emit(const Job* job, uint position, uint id, uint score) {
  global uint* output = job->buffer + job->sizes.output_at;
  const uint place = atomic_inc(output);
  if (place < job->sizes.room) vstore3((uint3)(position, id, score), place, output + 1);
  return place < job->sizes.most_matches;
}

ulong KeyOf(const Job* job, uint score, uint index) {
  return (ulong)score << 48 | (ulong)index << 24 | (job->groups ? job->groups[index] : index);
}

bool SameGroup(ulong left, ulong right) { return ((uint)(left ^ right) & 0xFFFFFF) == 0; }

global ulong* ListOf(const Job* job, uint part, uint row) {
  return job->lists + (size_t)part * job->sizes.k * job->sizes.rows + row;
}

global ulong* SlotIn(const Job* job, global ulong* list, uint slot) { return list + slot * job->sizes.rows; }

void Clear(const Job* job, global ulong* list) {
  for (uint slot = 0; slot < job->sizes.k; ++slot) *SlotIn(job, list, slot) = EMPTY;
}

// The score that a later candidate must be below: the k-th, or the end of the margin above the best.
uint ScoreToEnter(const Job* job, global ulong* list) {
  return min((uint)(*SlotIn(job, list, job->sizes.k - 1) >> 48), (uint)(*list >> 48) + job->sizes.margin + 1);
}

bool HoldsBetterOfGroup(const Job* job, global ulong* list, ulong key) {
  for (uint slot = 0; slot < job->sizes.k; ++slot) {
    const ulong held = *SlotIn(job, list, slot);
    if (held > key) break;
    if (SameGroup(held, key)) return true;
  }
  return false;
}

// Inserts KEYS_AT_ONCE keys, some of which may be EMPTY. Each is carried along the list, and changes places with any
// higher key that it meets. A key of the newcomer's group ends that: it has either kept the newcomer out, or is the one
// to drop. Returns false if they are all behind the whole list.
bool Insert(const Job* job, global ulong* list, const ulong* keys) {
  const uint k = job->sizes.k;
  ulong carried[KEYS_AT_ONCE];
  ulong lowest = EMPTY;
#pragma unroll
  for (uint key = 0; key < KEYS_AT_ONCE; ++key) lowest = min(lowest, carried[key] = keys[key]);
  if (lowest >= *SlotIn(job, list, k - 1)) return false;
  bool carrying = true;
  for (uint first = 0; first < k && carrying; first += SLOTS_AT_ONCE) {
    ulong held[SLOTS_AT_ONCE];
#pragma unroll
    for (uint next = 0; next < SLOTS_AT_ONCE; ++next) {
      held[next] = first + next < k ? *SlotIn(job, list, first + next) : EMPTY;
    }
    if (held[SLOTS_AT_ONCE - 1] < lowest && !job->groups) continue;
#pragma unroll
    for (uint next = 0; next < SLOTS_AT_ONCE; ++next) {
      ulong kept = held[next];
#pragma unroll
      for (uint key = 0; key < KEYS_AT_ONCE; ++key) {
        const ulong lower = min(kept, carried[key]);
        carried[key] = SameGroup(kept, keys[key]) ? EMPTY : max(kept, carried[key]);
        kept = lower;
      }
      if (first + next < k && kept != held[next]) *SlotIn(job, list, first + next) = kept;
    }
    carrying = false;
#pragma unroll
    for (uint key = 0; key < KEYS_AT_ONCE; ++key) carrying |= carried[key] != EMPTY;
  }
  return true;
}

// Of the candidate with this id, or NO_MATCH. Ids ascend, so where few are missing the search starts narrow.
uint IndexOf(const Job* job, uint id) {
  const uint last = job->sizes.candidates - 1;
  const uint first_id = job->candidates[0].limit;
  const uint last_id = job->candidates[last].limit;
  if (id < first_id || id > last_id) return NO_MATCH;
  uint low = last - min(last, last_id - id);
  for (uint high = min(last, id - first_id); low < high;) {
    const uint middle = (low + high) / 2;
    if (job->candidates[middle].limit < id) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return job->candidates[low].limit == id ? low : NO_MATCH;
}

// Each request against its own ids. Dimension 0 counts rows, and dimension 1 parts, which take the ids in turn.
kernel void ScanListed(JOB_PARAMETERS) {
  local ushort cell[256];
  LoadCellCosts(cell, tables);
  barrier(CLK_LOCAL_MEM_FENCE);
  const Job job = JOB;
  const uint row = get_global_id(0);
  const uint position = PositionOf(&job, row);
  if (position >= sizes.requests) return;
  const Record request = *RequestAt(&job, position);
  const uint2 range = vload2(position, buffer + sizes.ranges_at);
  global ulong* list = ListOf(&job, get_global_id(1), row);
  Clear(&job, list);
  for (uint place = get_global_id(1); place < range.y; place += sizes.parts) {
    const uint index = IndexOf(&job, buffer[sizes.listed_at + range.x + place]);
    if (index == NO_MATCH || (eligible && (eligible[index / 32] >> index % 32 & 1) == 0)) continue;
    const Record candidate = candidates[index];
    const uint score = ScoreOfMatch(tables, cell, &request, &candidate);
    if (score == NO_MATCH) continue;
    if (sizes.k != 0) {
      const ulong keys[KEYS_AT_ONCE] = {KeyOf(&job, score, index), EMPTY, EMPTY, EMPTY};
      Insert(&job, list, keys);
    } else if (!Emit(&job, position, candidate.limit, score)) {
      break;
    }
  }
}

// Merges a request's lists into its first, and writes that out as results.
kernel void Finish(JOB_PARAMETERS) {
  const Job job = JOB;
  const uint row = get_global_id(0);
  const uint position = PositionOf(&job, row);
  if (position >= sizes.requests) return;
  global ulong* list = ListOf(&job, 0, row);
  for (uint part = 1; part < sizes.parts; ++part) {
    for (uint slot = 0; slot < sizes.k; slot += KEYS_AT_ONCE) {
      ulong keys[KEYS_AT_ONCE];
#pragma unroll
      for (uint key = 0; key < KEYS_AT_ONCE; ++key) {
        keys[key] = slot + key < sizes.k ? *SlotIn(&job, ListOf(&job, part, row), slot + key) : EMPTY;
      }
      if (!Insert(&job, list, keys)) break;
    }
  }
  global uint2* results = (global uint2*)(buffer + sizes.output_at) + position * sizes.k;
  for (uint slot = 0; slot < sizes.k; ++slot) {
    const ulong key = *SlotIn(&job, list, slot);
    const uint index = key >> 24 & 0xFFFFFF;
    results[slot] = index < sizes.candidates ? (uint2)(candidates[index].limit, (uint)(key >> 48))
                                             : (uint2)(NO_MATCH, BoundOf(RequestAt(&job, position)));
  }
}
