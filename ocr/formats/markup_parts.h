// What the readers of PAGE XML, ALTO and hOCR share.
#pragma once

#include <array>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ocr/formats/markup.h"
#include "ocr/formats/xml.h"

namespace glyphd::reader {

inline constexpr double kNoRank = std::numeric_limits<double>::max();

// A region or a line, as a file gives it.
struct MarkupPart {
  XmlNode element;
  std::string id;
  std::vector<Point> outline;
  double rank = kNoRank;  // Its place in the order that the file states
  std::string text;       // Of a region, only where its lines have none
  std::vector<Point> baseline;
  RegionType type = RegionType::kBody;
  std::vector<MarkupPart> lines;
};

// The ids that a ReadingOrder of either format names, each with its place.
class ReadingOrder {
 public:
  explicit ReadingOrder(XmlNode order) { Add(order); }

  [[nodiscard]] double RankOf(std::string_view id, double otherwise) const;

 private:
  void Add(XmlNode group);

  std::map<std::string_view, double> ranks_;
};

// The number that `text` starts with.
double NumberIn(std::string_view text, double otherwise = 0);
// The text after the first `key`, or nothing.
std::string_view TextAfter(std::string_view text, std::string_view key);
// Pairs of numbers, parted by spaces or commas.
std::vector<Point> PointsIn(std::string_view text);

// By rank. Those without one keep the file's order, except that on a page that is `upright`, each comes before those
// that lie below it: editors put what was drawn last at the end. Notes come last, as in our own readings.
void PutInOrder(std::vector<MarkupPart>& parts, bool upright);

// `regions` and their lines are in order.
MarkupPage PageOfParts(double number, double width, double height, const std::vector<MarkupPart>& regions);

// Each takes the file's root.
std::vector<MarkupPage> PagesOfPageXml(XmlNode root);
std::vector<MarkupPage> PagesOfAlto(XmlNode root);
std::vector<MarkupPage> PagesOfHocr(XmlNode root);

}  // namespace glyphd::reader
