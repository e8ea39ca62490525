// What the host and the walk agree on. A program is layout.cl, a tile scorer, collect.cl, a scan and walk.cl.
//
// A segment is packed into tiles of LANES (32 or 64) columns: leaves, whose columns are candidates, and nodes, whose
// columns are boxes around the leaves or nodes below. Byte rows are interleaved: column c of the first half is at byte
// 2c, and column c of the second half at byte 2c + 1, so that even and odd bytes widen into columns in order.
// An unused column has no classes. engine/opencl/layout.h holds the same structures for the host.
//
// Set when the program is built: LANES; STEP (tile_dot.cl); TILE_REQUESTS, the requests scored together against one
// leaf.

#define INLINE static inline __attribute__((always_inline))
#define METRICS 7
#define NEVER 0xFFFF         // No score this high matches
#define IS_LEAF 0x80000000u  // In a reference to a tile
#define MAX_OPEN_NODES 48
#define MIXED UINT_MAX  // The group of a box whose entries are not all of one group

// A ticket is 16 bits that put a tile's columns in order: a code for the bound, times LANES, plus the column. No two
// are equal, so the next in order is found without striking the last one out. The code is the bound itself while that
// is small, and then goes up by one for each 2 x LANES. Only NEVER gets the code that BoundOf turns back into NEVER.
#define FINE_CODES (32768 / LANES - 16)

INLINE uint CodeOf(uint bound) { return min(bound, FINE_CODES + (bound + 1) / (2 * LANES)); }

// No higher than the bound that the ticket was made from; at least NEVER for a number past all tickets.
INLINE int BoundOf(uint ticket) {
  const int code = ticket / LANES;
  return max(code, (code - FINE_CODES) * 2 * LANES - 1);
}

typedef struct {
  ulong cells[4];
  uchar metrics[METRICS];
  uchar known;
  ushort classes;
  ushort bound;
  uint limit;
} Record;

typedef struct {
  uchar low[METRICS][LANES];  // An unknown metric spans 0 to 255
  uchar high[METRICS][LANES];
  ushort classes[LANES];
  uint first_index[LANES];
} Traits;

typedef struct {
  uchar cells[32][LANES];  // Two levels a byte, as in a record
  Traits traits;
  ushort norms[LANES];  // For tile_dot.cl
} Leaf;

typedef struct {
  uchar cells[64][LANES];  // The lowest level in the high half, the highest in the low half
  Traits traits;
  uint children[LANES];
} Node;

typedef struct {
  // Bytes that never overstate a cost, for the vector pass. Cell costs are in cell_units; the far ones are
  // coarser, so that the sums of poor matches do not saturate.
  uchar rows[2][16][16];   // [far][request level][candidate level]
  uchar from_low[16][16];  // The least in the row from this level up
  uchar to_high[16][16];   // The least in the row up to this level
  uchar gaps[8][3][16];    // [metric]: by gap in ones, by gap / 4 in sixteens, by gap / 16 in 256s
  // The model itself, and its least costs over a range.
  uint cell[256];
  ushort metrics[METRICS][512];
  ushort cell_floors[16][256];
  ushort metric_floors[METRICS][256];
  ushort cell_units[2];
  ushort square_weight;  // Where a cell costs this times its squared difference
  ushort has_metrics;
} Costs;

typedef struct {
  uint requests;
  uint requests_per_item;
  uint k;  // 0 to emit every match
  uint sieve;
  uint entries;
  uint leaves;
  uint root;
  uint best_first_nodes;  // With more nodes open than this, the walk goes depth first
  uint has_eligible;
  uint has_groups;
  uint node_groups_at;  // In the groups: those of the leaves' columns come first, then the nodes', then the entries'
  uint entry_groups_at;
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
  uint leaves_low;  // Leaves looked at, in all
  uint leaves_high;
} Counters;

// A request as the tile scorers want it.
typedef struct {
  union {
    ulong words[8];
    uchar bytes[64];
  } rows;       // 16 x level: the 32 first cells of the pairs, then the 32 second ones
  uint low[8];  // Each in all four bytes; an unknown metric spans 0 to 255
  uint high[8];
  uint end;  // The limit, as an index
  ushort classes;
  bool far;     // Whether its best match so far is a poor one
  ushort norm;  // These two are for tile_dot.cl
  uint factors[2][16];
  // What the collectors keep.
  long worst;  // Only a key below this counts
  uint position;
  uint kept;
} Query;
