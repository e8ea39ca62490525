#include "ocr/formats/markup.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <ranges>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/formats/markup_parts.h"
#include "ocr/image/page_ranges.h"

namespace glyphd::reader {
namespace {

constexpr std::size_t kMostParts = 10'000;

int CoordinateOf(double value) { return static_cast<int>(std::lround(std::clamp(value, -1e6, 1e6))); }

Box BoxOfPoints(const std::vector<Point>& points) {
  Box box = points.empty() ? Box() : Box{points[0].x, points[0].y, points[0].x, points[0].y};
  for (const Point point : points) box = box.Union({point.x, point.y, point.x, point.y});
  return box;
}

Box BoxOfPart(const MarkupPart& part) {
  Box box = BoxOfPoints(part.outline.empty() ? part.baseline : part.outline);
  for (const MarkupPart& line : part.lines) box = box == Box() ? BoxOfPart(line) : box.Union(BoxOfPart(line));
  return box;
}

// It lies above the other; or to its left, where one is as short as a page number, so that they are not two columns.
bool ComesBefore(const Box& one, const Box& other) {
  const auto [narrow, wide] = std::minmax({one.Width(), other.Width()});
  const auto [low, high] = std::minmax({one.Height(), other.Height()});
  if (2 * one.OverlapX(other) > narrow) return one.CentreY() < other.top + other.Height() / 10.0;
  return one.left < other.left && 5 * narrow < wide && high < 2 * low && 2 * one.OverlapY(other) > low;
}

// Calls `take` with each word of `text`.
void ForEachListed(std::string_view text, const std::function<void(std::string_view)>& take) {
  constexpr std::string_view kBetween = " ,\t\r\n()";
  for (std::size_t at = 0; (at = text.find_first_not_of(kBetween, at)) != std::string_view::npos;) {
    const std::string_view word = text.substr(at, text.find_first_of(kBetween, at) - at);
    take(word);
    at += word.size();
  }
}

}  // namespace

double ReadingOrder::RankOf(std::string_view id, double otherwise) const {
  const auto found = ranks_.find(id);
  return found == ranks_.end() ? otherwise : found->second;
}

void ReadingOrder::Add(XmlNode group) {
  for (const char* name : {"regionRef", "REF"}) {
    ForEachListed(group.Attribute(name), [&](std::string_view id) { ranks_.emplace(id, ranks_.size()); });
  }
  std::vector<XmlNode> members = group.Children();
  std::ranges::stable_sort(members, {}, [](XmlNode member) { return NumberIn(member.Attribute("index"), kNoRank); });
  for (const XmlNode member : members) Add(member);
}

double NumberIn(std::string_view text, double otherwise) {
  text = TrimBlanks(text);
  double number = otherwise;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return std::isfinite(number) ? number : otherwise;
}

std::string_view TextAfter(std::string_view text, std::string_view key) {
  const std::size_t at = text.find(key);
  return at == std::string_view::npos ? "" : text.substr(at + key.size());
}

std::vector<Point> PointsIn(std::string_view text) {
  std::vector<int> numbers;
  ForEachListed(text, [&](std::string_view word) { numbers.push_back(CoordinateOf(NumberIn(word))); });
  std::vector<Point> points;
  for (std::size_t at = 1; at < numbers.size(); at += 2) points.push_back({numbers[at - 1], numbers[at]});
  return points;
}

void PutInOrder(std::vector<MarkupPart>& parts, bool upright) {
  if (parts.size() > kMostParts) RefuseInput("is past the limit of {} regions a page, or lines a region", kMostParts);
  std::vector<std::pair<Box, MarkupPart*>> placed;
  for (MarkupPart& part : parts) {
    const Box box = upright && part.rank == kNoRank ? BoxOfPart(part) : Box();
    placed.insert(std::ranges::find_if(placed, [&](const auto& other) { return ComesBefore(box, other.first); }),
                  {box, &part});
  }
  std::ranges::stable_sort(placed, {}, [](const auto& each) {
    const MarkupPart& part = *each.second;
    return std::pair(part.rank, part.rank == kNoRank && part.type == RegionType::kMarginalNote);
  });
  std::vector<MarkupPart> ordered;
  ordered.reserve(parts.size());
  for (const auto& [box, part] : placed) ordered.push_back(std::move(*part));
  parts = std::move(ordered);
}

MarkupPage PageOfParts(double number, double width, double height, const std::vector<MarkupPart>& regions) {
  MarkupPage page{CoordinateOf(number), CoordinateOf(width), CoordinateOf(height)};
  const bool has_lines = std::ranges::any_of(regions, [](const MarkupPart& part) { return !part.lines.empty(); });
  for (const MarkupPart& part : regions) {
    Region region{.box = BoxOfPart(part), .type = part.type, .id = part.id, .outline = part.outline};
    for (const MarkupPart& line : part.lines) {
      region.lines.push_back(
          {.box = BoxOfPart(line), .baseline = line.baseline, .id = line.id, .outline = line.outline});
      if (part.text.empty()) page.text += line.text + '\n';
    }
    if (!part.text.empty()) page.text += part.text + '\n';
    if (!has_lines || !region.lines.empty()) page.regions.push_back(std::move(region));
  }
  return page;
}

std::vector<Region> MarkupPage::ScaledTo(int image_width, int image_height) const {
  const auto scaled = [](int value, int from, int to) {
    return std::clamp(from > 0 ? CoordinateOf(static_cast<double>(value) * to / from) : value, 0, to);
  };
  const auto scale = [&](Box& box, std::initializer_list<std::vector<Point>*> lists) {
    box = {scaled(box.left, width, image_width), scaled(box.top, height, image_height),
           scaled(box.right, width, image_width), scaled(box.bottom, height, image_height)};
    for (std::vector<Point>* points : lists) {
      for (Point& point : *points) point = {scaled(point.x, width, image_width), scaled(point.y, height, image_height)};
    }
  };
  std::vector<Region> all = regions;
  for (Region& region : all) {
    scale(region.box, {&region.outline});
    for (Line& line : region.lines) scale(line.box, {&line.outline, &line.baseline});
  }
  return all;
}

std::vector<MarkupPage> ReadMarkup(const std::filesystem::path& file) {
  const XmlTree tree = XmlTree::Read(file, kMostTranscriptionBytes);
  const XmlNode root = tree.Root();
  std::vector<MarkupPage> pages = root.Name() == "PcGts"  ? PagesOfPageXml(root)
                                  : root.Name() == "alto" ? PagesOfAlto(root)
                                                          : PagesOfHocr(root);
  if (pages.empty()) RefuseInput("holds no page of PAGE XML, ALTO or hOCR");
  // Files that were joined, or that number nothing, hold their pages in order.
  const bool rising = std::ranges::adjacent_find(pages, std::greater_equal(), &MarkupPage::number) == pages.end();
  if (!rising || pages.front().number < 0 || pages.back().number >= kMostPages) {
    for (int number = 0; MarkupPage & page : pages) page.number = number++;
  }
  return pages;
}

}  // namespace glyphd::reader
