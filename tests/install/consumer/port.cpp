// Moves a program that launched a kernel for each glyph onto glyphd::Matcher, and checks that no answer changes.
// OldBest stands for that kernel.
#include <glyphd/matcher.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <random>
#include <string>
#include <vector>

// ---- The old program

struct Glyph {
  std::array<int, 64> ink{};  // 0 to 15
  int top = 0;
  bool has_baseline = false;
  bool digit = false;
  int best_so_far = 0;
  std::vector<std::uint32_t> candidates;  // Ascending
};

int InkCost(int seen, int stored) { return seen > stored ? 2 * (seen - stored) : stored - seen; }

int OldBest(const Glyph& glyph, const std::vector<Glyph>& templates) {
  int best = -1;
  int best_distance = glyph.best_so_far;
  for (const std::uint32_t id : glyph.candidates) {
    const Glyph& stored = templates[id];
    if (stored.digit != glyph.digit) continue;
    int distance = glyph.has_baseline && stored.has_baseline ? 3 * std::abs(glyph.top - stored.top) : 0;
    for (int cell = 0; cell < 64; ++cell) distance += InkCost(glyph.ink[cell], stored.ink[cell]);
    if (distance < best_distance) {
      best = static_cast<int>(id);
      best_distance = distance;
    }
  }
  return best;
}

// ---- The port

std::string ModelText() {
  std::string toml = "cell = [";
  for (int seen = 0; seen < 16; ++seen) {
    toml += "[";
    for (int stored = 0; stored < 16; ++stored) toml += std::to_string(InkCost(seen, stored)) + ",";
    toml += "],\n";
  }
  return toml + "]\nmetrics.top = { weight = 3 }\n";
}

std::vector<glyphd::Record> RecordsOf(const std::vector<Glyph>& glyphs) {
  std::vector<glyphd::Record> records;
  for (const Glyph& glyph : glyphs) {
    glyphd::Record& record = records.emplace_back();
    for (int cell = 0; cell < 64; ++cell) record.SetLevel(cell, glyph.ink[cell]);
    record.metrics[glyphd::kTop] = glyph.top;
    record.known = glyph.has_baseline ? 1 << glyphd::kTop : 0;
    record.classes = glyph.digit ? 1 : 2;
    record.bound = glyph.best_so_far;
  }
  return records;
}

// ---- Both, on made-up glyphs

std::vector<Glyph> MakeGlyphs(std::size_t count, std::mt19937& random) {
  const auto below = [&](unsigned end) { return static_cast<int>(random() % end); };
  std::vector<Glyph> glyphs(count);
  for (Glyph& glyph : glyphs) {
    glyph = {.top = below(40), .has_baseline = below(2) == 0, .digit = below(4) == 0, .best_so_far = 400 + below(100)};
    for (int& ink : glyph.ink) ink = below(16);
    for (std::uint32_t id = below(10); id < 300; id += 1 + below(10)) glyph.candidates.push_back(id);
  }
  return glyphs;
}

int main() try {
  std::mt19937 random(1);
  const std::vector<Glyph> templates = MakeGlyphs(300, random);
  const std::vector<Glyph> glyphs = MakeGlyphs(2000, random);

  glyphd::Matcher matcher({.model = ModelText(), .backend = "opencl"});
  matcher.Add(RecordsOf(templates));  // Ids count up from 0

  std::vector<std::vector<std::uint32_t>> lists;
  lists.reserve(glyphs.size());
  for (const Glyph& glyph : glyphs) lists.push_back(glyph.candidates);
  const std::vector<glyphd::Result> results = matcher.Score(RecordsOf(glyphs), {.ids = lists});

  std::size_t same = 0;
  for (std::size_t each = 0; each < glyphs.size(); ++each) {
    const int id = results[each].Matched() ? static_cast<int>(results[each].id) : -1;
    same += id == OldBest(glyphs[each], templates) ? 1 : 0;
  }
  std::cout << same << " of " << glyphs.size() << " answers are the same; launches: " << matcher.Describe().launches
            << "\n";
  return same == glyphs.size() ? 0 : 1;
} catch (const glyphd::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
