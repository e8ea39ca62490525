// What the host and the processors' kernel agree on; engine/opencl/cpu_layout.h holds the same structures for the host.
// docs/kernels.md describes the method. cpu_variants.cpp lists the files that make up each variant's program.
//
// A segment's entries stand in the order of its tree. Each run of 32 is a leaf, and each run of 32 leaves a branch.
// Scores are 16-bit numbers that saturate, which is exact, since no score from NEVER up matches.
//
// Set when the program is built: LANES, the bytes in a vector; NATIVE, 0 to emulate instructions that the processor
// lacks; TILE_REQUESTS, the requests scored together against a leaf; MAX_SLOTS, the most requests that a work-item
// takes at a time, a multiple of 64; SCRATCH_BYTES, the memory that each work-item has to itself.

#define INLINE static inline __attribute__((always_inline))
#define OUTLINE static __attribute__((noinline))
#define METRICS 7
#define NEVER 0xFFFF
#define WIDTH 32                    // Entries in a leaf, and leaves in a branch
#define ROW_SLOTS (MAX_SLOTS + 96)  // Rows of a power of two would share their places in the cache

typedef struct {
  ulong cells[4];
  uchar metrics[METRICS];
  uchar known;
  ushort classes;
  ushort bound;
  uint limit;
} Record;

// Its columns are its entries, in order of index. An unused column repeats the first, but has no classes.
typedef struct {
  uchar cells[32 * WIDTH];  // The records' bytes, arranged as cpu_dot.cl or cpu_shuffle.cl wants them
  uchar metrics[METRICS][WIDTH];
  uchar known[WIDTH];
  ushort norms[WIDTH];  // Sums of the squared levels
  ushort classes[WIDTH];
  uint indexes[WIDTH];
  uchar lowest[WIDTH];  // By metric, among the entries that know it
  uchar highest[WIDTH];
} Leaf;

// The range of every value in a leaf or a branch. A centre is a box without extent.
typedef struct {
  ushort rows[64];    // Offsets into Costs::floors; cell c is at PLACE_OF_CELL(c)
  uint low[METRICS];  // Each in all four bytes. A metric that some entry does not know spans 0 to 255
  uint high[METRICS];
  uint first_index;
  uint classes;
} Box;

// Cells that are summed in one byte lie far apart, so that one stroke does not saturate it.
#define PLACE_OF_CELL(cell) ((cell) * 27 % 64)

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

typedef struct {
  // A cell's cost is the sum over the planes of a number up to 63 times the plane's unit. By the byte of a request:
  // the row for its first level, and the row for its second.
  uchar planes[PLANES][256][32];
  uchar floors[256][16];  // [lowest level x 16 + highest][request level]: the least cost, in floor_unit
  uchar gaps[8][3][16];   // [metric]: the least cost of a gap, in ones, sixteens and 256s; see cpu_boxes.cl
  uchar bits[256][8];     // Where the ones of a byte are
  ushort cell[256];
  ushort metrics[METRICS][METRIC_SPAN];  // By 255 - request + candidate; zeros from UNKNOWN_METRIC on
  ushort plane_units[PLANES];
  ushort plane_count;
  ushort floor_unit;
  ushort square_weight;  // Where a cell costs this times its squared difference
  ushort has_metrics;
} Costs;

typedef struct {
  uint requests;
  uint requests_per_item;
  uint k;  // 0 to emit every match
  uint margin;
  uint sieve;
  uint entries;
  uint has_eligible;
  uint has_groups;
  uint has_shortlists;
  uint match_room;
  uint give_up_at;  // Emitting stops once this many matches are counted
  // Offsets into the launch's buffer, which starts with the requests, in 8-byte words.
  uint ranges_at;
  uint listed_at;
  uint counters_at;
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
typedef VECTOR(uchar, LANES) Bytes;
typedef VECTOR(uchar, 32) Bytes32;
typedef VECTOR(uchar, 64) Bytes64;
typedef VECTOR(uchar, 32) __attribute__((aligned(8))) RecordCells;

#define JOIN(first, second) __builtin_shufflevector(first, second, THIRTY_TWO(0))
