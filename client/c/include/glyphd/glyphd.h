/* glyphd's matcher inside a C program: one library, and no daemon. Link with `pkg-config --cflags --libs glyphd`.
 *
 * Every function is safe from any thread, but for glyphd_close, and blocks until it is done. One that fails has changed
 * nothing, and glyphd_last_error says why. Arguments are borrowed for the call, and an array of no elements may be
 * NULL. Later releases only add functions, statuses and members at the end of glyphd_options.
 */
#ifndef GLYPHD_GLYPHD_H
#define GLYPHD_GLYPHD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming) */

#define GLYPHD_NO_MATCH 0xFFFFFFFFu
#define GLYPHD_LOOSEST 0xFFFFu
#define GLYPHD_LABEL_SIZE 256 /* The longest label, with the zero that ends it */

/* Positions in glyphd_record.metrics and glyphd_options.metric_costs, and bits of glyphd_record.known. */
enum {
  GLYPHD_HEIGHT,
  GLYPHD_WIDTH,
  GLYPHD_AREA,
  GLYPHD_ASPECT,
  GLYPHD_TOP,
  GLYPHD_BOTTOM,
  GLYPHD_BEARING,
  GLYPHD_METRICS
};

typedef enum glyphd_status {
  GLYPHD_OK = 0,
  GLYPHD_INVALID = 1, /* A bad argument or model */
  GLYPHD_LIMIT = 2,   /* Something is too large, or memory ran out */
  GLYPHD_STORAGE = 3, /* The directory is in use, full or damaged */
  GLYPHD_FAILED = 4   /* Anything else */
} glyphd_status;

/* A request or a library entry. Start from GLYPHD_RECORD_INIT: a zero in any of the last three members matches nothing.
 */
typedef struct glyphd_record {
  uint8_t cells[32]; /* 8 x 8 ink levels 0-15, row by row; the first of each pair in the high half */
  uint8_t metrics[GLYPHD_METRICS];
  uint8_t known;    /* A metric counts where both records have its bit */
  uint16_t classes; /* A request and a candidate must share a bit */
  uint16_t bound;   /* Only scores below this match; ignored in an entry */
  uint32_t limit;   /* Only ids below this match; ignored in an entry */
} glyphd_record;

#define GLYPHD_RECORD_INIT {{0}, {0}, 0, 0xFFFFu, GLYPHD_LOOSEST, 0xFFFFFFFFu}

/* A match; or GLYPHD_NO_MATCH, with the request's bound as the score. Of equal scores the lowest id comes first. */
typedef struct glyphd_result {
  uint32_t id;
  uint16_t score;
  uint16_t reserved;
} glyphd_result;

/* Zero it, and set `size`. With no model and no costs, the model is the one for images. */
typedef struct glyphd_options {
  size_t size;                                  /* sizeof(glyphd_options) */
  const char* model;                            /* TOML; or else, these two: */
  const uint16_t* cell_costs;                   /* 256, at [16 * request level + entry level] */
  const uint16_t* metric_costs[GLYPHD_METRICS]; /* NULL, or 511 at [255 + request's value - entry's value] */
  const char* encoder;                          /* The name of what makes the records */
  const char* directory;                        /* A data directory, as the daemon's. NULL: in memory only */
  const char* library;                          /* The name there. One that exists keeps its model and encoder */
  const char* backend;                          /* "auto", the default; "opencl", "host" or "reference" */
  const char* device;                           /* Part of an OpenCL device's name */
} glyphd_options;

/* Narrows the candidates of a question; pass NULL for all. Shortlist i is ids[starts[i]] up to ids[starts[i + 1]]. */
typedef struct glyphd_candidates {
  int labelled;      /* If not 0, only entries with a label */
  size_t shortlists; /* 0, 1 for all requests, or one for each */
  const size_t* starts;
  const uint32_t* ids;
} glyphd_candidates;

typedef struct glyphd_matcher glyphd_matcher;

/* Such as "0.2.0". */
const char* glyphd_version(void);
/* The cause of this thread's latest failure. It lasts until the next. */
const char* glyphd_last_error(void);

/* `options` may be NULL. A child of fork cannot use the matcher. */
glyphd_status glyphd_open(const glyphd_options* options, glyphd_matcher** matcher);
/* After all other calls with it have returned. It may be NULL. */
void glyphd_close(glyphd_matcher* matcher);

/* The best match of each request, into `count` results. */
glyphd_status glyphd_score(const glyphd_matcher* matcher, const glyphd_record* requests, size_t count,
                           const glyphd_candidates* among, glyphd_result* results);
/* The k best (1 to 256), into `count` x k results, padded with no-match. If `distinct` is not 0, only the best of each
 * label. Only matches within `margin` of the request's best count; GLYPHD_LOOSEST is any. */
glyphd_status glyphd_top(const glyphd_matcher* matcher, const glyphd_record* requests, size_t count, uint32_t k,
                         int distinct, uint16_t margin, const glyphd_candidates* among, glyphd_result* results);
/* All matches. Those of request i are (*matches)[starts[i]] up to [starts[i + 1]], so `starts` has room for `count`
 * + 1. Give *matches to free(). */
glyphd_status glyphd_within(const glyphd_matcher* matcher, const glyphd_record* requests, size_t count,
                            const glyphd_candidates* among, glyphd_result** matches, size_t* starts);

/* `labels` is NULL, or has for each record NULL or UTF-8. Ids count up from 0. `first_id` may be NULL. */
glyphd_status glyphd_add(glyphd_matcher* matcher, const glyphd_record* records, size_t count, const char* const* labels,
                         uint32_t* first_id);
/* Matches or adds each, as if one at a time. An added record's result is its new id, with its bound as the score. */
glyphd_status glyphd_learn(glyphd_matcher* matcher, const glyphd_record* records, size_t count,
                           const char* const* labels, glyphd_result* results);
/* Ids that are not there are ignored. */
glyphd_status glyphd_remove(glyphd_matcher* matcher, const uint32_t* ids, size_t count);

/* The number of entries. */
glyphd_status glyphd_size(const glyphd_matcher* matcher, size_t* size);
/* Empty for an unlabelled entry, and GLYPHD_INVALID for an id that is not there. */
glyphd_status glyphd_label(const glyphd_matcher* matcher, uint32_t id, char label[GLYPHD_LABEL_SIZE]);

/* The record of one glyph's image, by the encoder "glyphd-1": a byte a pixel, row by row, with 0 for black. */
glyphd_status glyphd_encode(const uint8_t* pixels, int width, int height, glyphd_record* record);

/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
