#include "ocr/train/overruling.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "ocr/recognise/shape.h"

namespace glyphd::reader {
namespace {

using ShapesByLabel = std::map<std::string_view, std::vector<Shape>>;

constexpr int kSameImpression = 25;  // The score of the same ink, measured on its page and in its line alone
constexpr int kOtherShape = 500;
constexpr int kClearlyNearer = 2;  // A ratio of scores

int Occurrences(std::string_view text, std::string_view label) {
  int count = 0;
  for (std::size_t at = text.find(label); at != std::string_view::npos; at = text.find(label, at + 1)) ++count;
  return count;
}

// How many more times the corrected text has the label than the reading had.
int GainOf(const PageEntries& page, std::string_view label) {
  return Occurrences(page.note.text, label) - Occurrences(page.misread, label);
}

int NearestScore(const Shape& shape, std::span<const Shape> others) {
  int nearest = kOtherShape;
  for (const Shape& other : others) {
    if (&other != &shape) nearest = std::min(nearest, shape.Score(other));
  }
  return nearest;
}

}  // namespace

std::vector<std::vector<std::uint32_t>> FindOverruled(std::span<const Library::Entry> earlier,
                                                      std::span<const PageEntries> pages) {
  ShapesByLabel corrected;
  std::vector<std::vector<Shape>> put_in(pages.size());
  for (std::size_t page = 0; page < pages.size(); ++page) {
    for (std::size_t at = 0; at < pages[page].labels.size(); ++at) {
      const std::string& label = pages[page].labels[at];
      const Shape& shape = corrected[label].emplace_back(pages[page].records[at]);
      if (!pages[page].misread.empty() && GainOf(pages[page], label) > 0) put_in[page].push_back(shape);
    }
  }
  ShapesByLabel doubted;
  std::map<std::string_view, std::vector<std::uint32_t>> ids;
  for (const Library::Entry& entry : earlier) {
    doubted[entry.label].emplace_back(entry.record);
    ids[entry.label].push_back(entry.id);
  }

  std::vector<std::vector<std::uint32_t>> overruled(pages.size());
  for (const auto& [label, shapes] : doubted) {
    // The corrected lines say best what the label looks like. Failing them, its other entries do.
    const std::vector<Shape>& own = corrected.contains(label) ? corrected.at(label) : shapes;
    std::vector<bool> gone(shapes.size());
    for (std::size_t page = 0; page < pages.size(); ++page) {
      if (put_in[page].empty() || GainOf(pages[page], label) >= 0) continue;
      for (std::size_t at = 0; at < shapes.size(); ++at) {
        const int score = NearestScore(shapes[at], put_in[page]);
        if (gone[at] || kClearlyNearer * score >= kOtherShape) continue;
        gone[at] = score <= kSameImpression || kClearlyNearer * score < NearestScore(shapes[at], own);
        if (gone[at]) overruled[page].push_back(ids[label][at]);
      }
    }
  }
  return overruled;
}

}  // namespace glyphd::reader
