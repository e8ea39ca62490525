// What the host and the processors' kernel agree on; engine/cpu/layout.h holds the same structures for the host.
// docs/kernels.md describes the method. cpu_direct.cl lists the files that make up each variant's program.
//
// A segment's entries stand in the order of its tree. Each run of 32 is a leaf, and each run of 32 leaves a branch.
// Scores are 16-bit numbers that saturate, which is exact, since no score from NEVER up matches.
//
// Set when the program is built: LANES, the bytes in a vector; NATIVE, 0 to emulate instructions that the processor
// lacks; COMPRESS, 1 where it has vpcompressw; TILE_REQUESTS, the requests scored together against a leaf; MAX_SLOTS,
// the most requests that a work-item takes at a time, a multiple of 64; SCRATCH_BYTES, the memory that each work-item
// has to itself.

#define INLINE static inline __attribute__((always_inline))
#define OUTLINE static __attribute__((noinline))
#define MAX_TILE 8
// For a count up to MAX_TILE that is constant only once its function is inlined. A plain loop would be unrolled too
// early.
#define FOR_TILE(r, count) _Pragma("unroll") for (uint r = 0; r < MAX_TILE; ++r) if (r < count)
#define METRICS 7
#define NEVER 0xFFFF
#define WIDTH 32                    // Entries in a leaf, and leaves in a branch
#define ROW_SLOTS (MAX_SLOTS + 96)  // With room for padding
#define MAX_KEYS (1 << 17)          // Of all the requests that a work-item takes at a time

// A direct call reads the requests where the caller has them, so a record is aligned no better than the host's.
typedef struct {
  uint cells[8];
  uchar metrics[METRICS];
  uchar known;
  ushort classes;
  ushort bound;
  uint limit;
} Record;

// A branch has its own order of the cells. First come the 32 that vary most within its leaves, the lively half, and
// then the quiet half.
enum { LIVELY, QUIET };

// Its columns are its entries, in order of index. An unused column repeats the first, but has no classes.
typedef struct {
  // Of each half, an entry has 16 bytes: level n in the high bits of byte n, and level 16 + n in the low bits. They are
  // arranged as cpu_dot.cl or cpu_shuffle.cl wants them.
  uchar cells[2][16 * WIDTH];
  ushort norms[2][WIDTH];  // For cpu_dot.cl
  uchar metrics[METRICS][WIDTH];
  uchar known[WIDTH];
  ushort classes[WIDTH];
  uint indexes[WIDTH];
  uint first_window;
  uchar windows_up_to[METRICS + 1];  // [m]: how many are for the first m metrics
  uint spare[13];
} Leaf;

#define WINDOW (LANES == 64 ? 32 : 8)

// WINDOW neighbouring values of a metric. A leaf's windows hold each value that its entries know, once.
typedef struct {
  uchar metric;
  uchar lowest;
} Window;

// The boxes of 32 leaves or branches. A box is the range of every value, and a centre is a box without extent.
typedef struct {
  uchar order[2][32];
  // The ranges of the cells, in that order, in two forms: the lowest levels of 16 boxes and then their highest, twice;
  // and as offsets into Costs::floors.
  uchar ends[2][32][2 * WIDTH];
  ushort floors[2][32][WIDTH];
  uchar low[METRICS][WIDTH];  // A metric that some entry does not know spans 0 to 255
  uchar high[METRICS][WIDTH];
  uint first_indexes[WIDTH];
  ushort classes[WIDTH];
} Boxes;

// Under DISTINCT, a tag names the group of entries with one label. Groups count from 1.
#define NO_TAG 0
#define LARGE_TAG 0xFFFF  // For a group whose number is this or more
#define BOX_TAGS 3

typedef struct {
  ushort count;  // Of the tags in a box; 0 where they are too many to list
  ushort tags[BOX_TAGS];
} BoxTags;

#define PLANES 4
#define METRIC_SPAN 800
#define UNKNOWN_METRIC 512

#define FAR_UNIT 32

// Two rows of 16 bytes, and the same two again: on AMD, repeating them while loading would cost as much as a shuffle.
typedef struct {
  uchar bytes[64];
} Rows;

INLINE global const Rows* RowsAt(global const Rows* rows, size_t offset) {
  return (global const Rows*)(rows->bytes + offset);
}

typedef struct {
  // A cell's cost is the sum over the planes of a number up to 63 times the plane's unit. By two levels of a request:
  // the row for the first, and the row for the second.
  Rows planes[PLANES][256];
  // Least costs, in floor_unit.
  Rows floors[256];       // [range][request level]
  Rows gaps[METRICS][2];  // Of a gap in a metric: see CostOfGaps
  Rows sides[16];         // [request level]: of a range that lies above it, by its lowest; or below it, by its highest
  ushort bits[256][8];    // Where the ones of a byte are
  ushort cell[256];
  ushort metrics[METRICS][METRIC_SPAN];  // By 255 - request + candidate; zeros from UNKNOWN_METRIC on
  ushort plane_units[PLANES];
  ushort plane_count;
  ushort floor_unit;
  ushort square_weight;  // Where a cell costs this times its squared difference
  ushort metric_count;   // Those after these cost nothing
} Costs;

typedef struct {
  uint requests;
  uint requests_per_item;
  uint k;         // 0 to emit every match
  uint row_keys;  // k, or more
  uint margin;
  uint sieve;
  uint home_branches;  // See cpu_sieve.cl
  uint home_leaves;
  uint entries;
  uint has_eligible;
  uint has_groups;
  uint has_shortlists;
  uint match_room;
  uint give_up_at;  // Emitting stops once this many matches are counted
} Launch;

typedef struct {
  uint next_request;
  uint matches;
  uint pairs_low;  // Pairs of request and candidate that were scored
  uint pairs_high;
} Counters;

// Clang's vectors, which it splits to fit the processor's.
#define VECTOR(type, length) type __attribute__((ext_vector_type(length)))
#define AS(type, value) __builtin_astype(value, type)
#define CONVERT(type, value) __builtin_convertvector(value, type)
#define EIGHT(first) first, first + 1, first + 2, first + 3, first + 4, first + 5, first + 6, first + 7
#define SIXTEEN(first) EIGHT(first), EIGHT(first + 8)
#define THIRTY_TWO(first) SIXTEEN(first), SIXTEEN(first + 16)

typedef VECTOR(ushort, WIDTH) Words;  // A number for each column of a leaf, or for each of 32 requests
typedef VECTOR(short, WIDTH) Flags;   // What comparing those gives: all ones where it holds
typedef VECTOR(uchar, 32) Bytes32;
typedef VECTOR(uchar, 64) Bytes64;
typedef VECTOR(uchar, 32) __attribute__((aligned(4))) RecordCells;
typedef uchar16 __attribute__((aligned(4))) RecordThird;
typedef uchar8 __attribute__((aligned(4))) RecordMetrics;

#define JOIN(first, second) __builtin_shufflevector(first, second, THIRTY_TWO(0))
#define JOIN_BYTES(first, second) __builtin_shufflevector(first, second, THIRTY_TWO(0), THIRTY_TWO(32))
