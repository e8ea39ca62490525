// ALTO of any version.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "ocr/base/text.h"
#include "ocr/base/unicode.h"
#include "ocr/formats/markup_parts.h"
#include "ocr/formats/region_names.h"

namespace glyphd::reader {
namespace {

std::string TextOfAltoLine(XmlNode line) {
  std::string text;
  for (const XmlNode part : line.Children()) {
    const std::string_view content = part.Attribute("CONTENT");
    if (part.Name() == "String") text.append(text.empty() ? "" : " ").append(content);
    if (part.Name() != "HYP" || text.empty()) continue;
    if (IsHyphen(DecodeUtf8(text).back())) break;
    // Some write the character's number in place of it.
    const std::u32string hyphen = DecodeUtf8(content);
    text += hyphen.size() == 1 && hyphen != U" " ? content : "-";
    break;
  }
  return text;
}

class AltoPages {
 public:
  explicit AltoPages(XmlNode root) : order_(root.Child("ReadingOrder")) {
    for (const XmlNode tag : root.Child("Tags").Children()) {
      const std::string_view label = tag.Attribute("LABEL");
      for (const RegionNames& names : kRegionNames) {
        if (label.starts_with(names.alto) || label == names.page) types_[tag.Attribute("ID")] = names.type;
      }
      if (label == "Margin") types_[tag.Attribute("ID")] = RegionType::kMarginalNote;  // eScriptorium's older name
      if (label == "other") types_.erase(tag.Attribute("ID"));
    }
  }

  [[nodiscard]] MarkupPage Read(XmlNode page, double number) const {
    std::vector<MarkupPart> blocks;
    AddBlocks(page, {}, blocks);
    PutInOrder(blocks, std::ranges::all_of(blocks, IsUpright));
    return PageOfParts(number, NumberIn(page.Attribute("WIDTH")), NumberIn(page.Attribute("HEIGHT")), blocks);
  }

 private:
  static bool IsUpright(const MarkupPart& block) {
    return std::abs(NumberIn(block.element.Attribute("ROTATION"))) < 45;
  }

  [[nodiscard]] MarkupPart PartOf(XmlNode element, double rank) const {
    MarkupPart part{element, std::string(element.Attribute("ID")),
                    PointsIn(element.Child("Shape").Child("Polygon").Attribute("POINTS"))};
    part.rank = order_.RankOf(part.id, rank);
    const double left = NumberIn(element.Attribute("HPOS"));
    const double top = NumberIn(element.Attribute("VPOS"));
    const double right = left + NumberIn(element.Attribute("WIDTH"));
    const double bottom = top + NumberIn(element.Attribute("HEIGHT"));
    if (part.outline.empty() && right > left) {
      part.outline = PointsIn(fmt::format("{0} {1} {2} {1} {2} {3} {0} {3}", left, top, right, bottom));
    }
    const std::string_view baseline = element.Attribute("BASELINE");
    part.baseline = PointsIn(baseline);
    if (part.baseline.empty() && !baseline.empty()) {  // Before 4.2, one height
      part.baseline = PointsIn(fmt::format("{0} {2} {1} {2}", left, right, baseline));
    }
    return part;
  }

  // Adds the element if it is a block of text, or else those within it.
  void AddBlocks(XmlNode element, const MarkupPart& parent, std::vector<MarkupPart>& blocks) const {
    MarkupPart block = PartOf(element, parent.rank);
    const std::string_view tags = element.Attribute("TAGREFS");
    const auto type = types_.find(tags.substr(0, tags.find(' ')));
    block.type = type != types_.end() ? type->second : parent.type;
    if (element.Attribute("TYPE") == "table") block.type = RegionType::kTable;
    for (const XmlNode line : element.Children("TextLine")) {
      block.lines.push_back(PartOf(line, kNoRank));
      block.lines.back().text = TextOfAltoLine(line);
      block.rank = std::min(block.rank, block.lines.back().rank);
    }
    PutInOrder(block.lines, IsUpright(block));
    if (element.Name() == "TextBlock" || !block.lines.empty()) return blocks.push_back(std::move(block));
    for (const XmlNode child : element.Children()) {
      if (!child.Name().empty()) AddBlocks(child, block, blocks);
    }
  }

  ReadingOrder order_;
  std::map<std::string_view, RegionType> types_;  // By the id of a tag
};

}  // namespace

std::vector<MarkupPage> PagesOfAlto(XmlNode root) {
  const AltoPages reader(root);
  const std::vector<XmlNode> elements =
      root.Child("Layout") ? root.Child("Layout").Children("Page") : root.Children("Page");
  std::vector<MarkupPage> pages;
  double first = 1;
  for (const XmlNode page : elements) {
    const double number = NumberIn(page.Attribute("PHYSICAL_IMG_NR"), 1);
    first = std::min(first, number);  // Tesseract counts from 0
    pages.push_back(reader.Read(page, number - first));
  }
  return pages;
}

}  // namespace glyphd::reader
