/* Moves a matcher with tables of its own onto glyphd: first one glyph at a time, as it always called, then in batches.
 * It checks that no answer changes, and prints what each step gains.
 *
 *   cc -O2 port.c $(pkg-config --cflags --libs glyphd) -o port && ./port
 */
#include <glyphd/glyphd.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kTemplates = 1024, kGlyphs = 8192, kBatch = 1024 };

/* ---- The old program */

typedef struct {
  unsigned char ink[64]; /* 0 to 15 */
  int top, has_baseline, is_digit, best_so_far;
} Glyph;

static Glyph templates[kTemplates], glyphs[kGlyphs];
static uint16_t ink_cost[16][16], top_cost[511];

static int OldBest(const Glyph* glyph) {
  int best = -1, best_distance = glyph->best_so_far;
  for (int id = 0; id < kTemplates; ++id) {
    const Glyph* stored = &templates[id];
    if (stored->is_digit != glyph->is_digit) continue;
    int distance = glyph->has_baseline && stored->has_baseline ? top_cost[255 + glyph->top - stored->top] : 0;
    for (int cell = 0; cell < 64 && distance < best_distance; ++cell) {
      distance += ink_cost[glyph->ink[cell]][stored->ink[cell]];
    }
    if (distance < best_distance) {
      best = id;
      best_distance = distance;
    }
  }
  return best;
}

/* ---- The port */

static void Check(glyphd_status status) {
  if (status == GLYPHD_OK) return;
  fprintf(stderr, "%s\n", glyphd_last_error());
  exit(1);
}

static glyphd_record RecordOf(const Glyph* glyph) {
  glyphd_record record = GLYPHD_RECORD_INIT;
  for (int pair = 0; pair < 32; ++pair) record.cells[pair] = glyph->ink[2 * pair] << 4 | glyph->ink[2 * pair + 1];
  record.metrics[GLYPHD_TOP] = glyph->top;
  record.known = glyph->has_baseline << GLYPHD_TOP;
  record.classes = glyph->is_digit ? 1 : 2;
  record.bound = glyph->best_so_far;
  return record;
}

static glyphd_matcher* Open(void) {
  static glyphd_record entries[kTemplates];
  glyphd_options options = {.size = sizeof options, .cell_costs = (const uint16_t*)ink_cost};
  options.metric_costs[GLYPHD_TOP] = top_cost;
  glyphd_matcher* matcher = NULL;
  Check(glyphd_open(&options, &matcher));
  for (int id = 0; id < kTemplates; ++id) entries[id] = RecordOf(&templates[id]);
  Check(glyphd_add(matcher, entries, kTemplates, NULL, NULL)); /* Ids count up from 0 */
  return matcher;
}

static void NewBest(const glyphd_matcher* matcher, const Glyph* some, int count, int* best) {
  static glyphd_record requests[kBatch];
  static glyphd_result results[kBatch];
  for (int at = 0; at < count; ++at) requests[at] = RecordOf(&some[at]);
  Check(glyphd_score(matcher, requests, count, NULL, results));
  for (int at = 0; at < count; ++at) best[at] = results[at].id == GLYPHD_NO_MATCH ? -1 : (int)results[at].id;
}

/* ---- Both, on made-up glyphs: noisy impressions of 128 shapes */

static void MakeUp(Glyph* made, int count) {
  for (Glyph* glyph = made; glyph < made + count; ++glyph) {
    const unsigned shape = rand() % 128;
    *glyph =
        (Glyph){.top = shape % 32 + rand() % 3, .has_baseline = rand() % 2, .is_digit = shape < 10, .best_so_far = 250};
    for (unsigned cell = 0, bits = shape; cell < 64; ++cell) {
      bits = bits * 1103515245 + 12345;
      glyph->ink[cell] = (bits >> 16) % 13 + rand() % 4;
    }
  }
}

static double Seconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(void) {
  static int expected[kGlyphs], found[kGlyphs];
  for (int seen = 0; seen < 16; ++seen) {
    for (int stored = 0; stored < 16; ++stored)
      ink_cost[seen][stored] = (seen - stored) * (seen - stored) + (seen > stored);
  }
  for (int difference = -255; difference <= 255; ++difference) top_cost[255 + difference] = 3 * abs(difference);
  MakeUp(templates, kTemplates);
  MakeUp(glyphs, kGlyphs);

  double start = Seconds();
  for (int at = 0; at < kGlyphs; ++at) expected[at] = OldBest(&glyphs[at]);
  const double old = Seconds() - start;
  printf("the old loop   %7.2f us a glyph\n", 1e6 * old / kGlyphs);

  glyphd_matcher* matcher = Open();
  int differing = 0;
  for (int count = 1; count <= kBatch; count *= 32) {
    start = Seconds();
    for (int at = 0; at < kGlyphs; at += count) NewBest(matcher, &glyphs[at], count, &found[at]);
    const double taken = Seconds() - start;
    printf("%4d at a time %7.2f us a glyph, %.1f times as fast\n", count, 1e6 * taken / kGlyphs, old / taken);
    for (int at = 0; at < kGlyphs; ++at) differing += found[at] != expected[at];
  }
  glyphd_close(matcher);
  printf("%d answers differ\n", differing);
  return differing != 0;
}
