// PAGE XML of any year, with Transkribus's table cells and `custom` attributes.
#include <algorithm>
#include <cmath>

#include "ocr/formats/markup_parts.h"
#include "ocr/formats/region_names.h"

namespace glyphd::reader {
namespace {

bool IsAllSpace(std::string_view text) { return text.find_first_not_of(" \t\r\n") == std::string_view::npos; }

// Of several versions, the one with the lowest index is the main one: OCR4all puts the correction at 0.
std::string TextEquivalent(XmlNode owner) {
  std::vector<XmlNode> versions = owner.Children("TextEquiv");
  std::ranges::stable_sort(versions, {}, [](XmlNode version) { return NumberIn(version.Attribute("index"), kNoRank); });
  for (const XmlNode version : versions) {
    for (const char* form : {"Unicode", "PlainText"}) {
      if (std::string text = version.Child(form).Text(); !IsAllSpace(text)) return text;
    }
  }
  std::string text;
  for (const XmlNode word : owner.Children("Word")) text += (text.empty() ? "" : " ") + TextEquivalent(word);
  for (const XmlNode glyph : owner.Children("Glyph")) text += TextEquivalent(glyph);
  return text;
}

std::vector<Point> PointsOfElement(XmlNode element) {
  std::string points(element.Attribute("points"));
  for (const XmlNode point : element.Children("Point")) {  // Before 2013
    points.append(" ").append(point.Attribute("x")).append(",").append(point.Attribute("y"));
  }
  return PointsIn(points);
}

MarkupPart PagePart(XmlNode element) {
  const std::string_view order = TextAfter(TextAfter(element.Attribute("custom"), "readingOrder"), "index:");
  return {element, std::string(element.Attribute("id")), PointsOfElement(element.Child("Coords")),
          NumberIn(element.Attribute("index"), NumberIn(order, kNoRank))};
}

// A table is read row by row.
double RankOfCell(XmlNode region, double otherwise) {
  constexpr double kMostColumns = 1e4;
  const XmlNode role = region.Child("Roles").Child("TableCellRole");
  const double row = NumberIn(role ? role.Attribute("rowIndex") : region.Attribute("row"), -1);
  return row < 0 ? otherwise
                 : kMostColumns * row + NumberIn(role ? role.Attribute("columnIndex") : region.Attribute("col"));
}

RegionType TypeOfPageRegion(XmlNode region, RegionType around) {
  if (region.Name() == "TableRegion" || around == RegionType::kTable) return RegionType::kTable;
  std::string_view name = TextAfter(TextAfter(region.Attribute("custom"), "structure"), "type:");
  name = region.Attribute("type").empty() ? name.substr(0, name.find(';')) : region.Attribute("type");
  if (name == "footnote-continued") return RegionType::kFootnote;
  for (const RegionNames& names : kRegionNames) {
    if (names.type != RegionType::kTable && (name == names.page || name == names.alto)) return names.type;
  }
  return around;
}

// Adds the regions within `parent`, at any depth. One that the reading order leaves out has its parent's place.
void AddPageRegions(const MarkupPart& parent, const ReadingOrder& order, bool upright, std::vector<MarkupPart>& all) {
  upright &= std::abs(NumberIn(parent.element.Attribute("orientation"))) < 45;
  std::vector<MarkupPart> regions;
  for (const XmlNode child : parent.element.Children()) {
    if (!child.Name().ends_with("Region") && child.Name() != "TableCell") continue;
    MarkupPart& region = regions.emplace_back(PagePart(child));
    region.rank = RankOfCell(child, region.rank);
  }
  PutInOrder(regions, upright);
  for (MarkupPart& region : regions) {
    region.rank = order.RankOf(region.id, parent.rank);
    region.type = TypeOfPageRegion(region.element, parent.type);
    for (const XmlNode element : region.element.Children("TextLine")) {
      MarkupPart& line = region.lines.emplace_back(PagePart(element));
      line.baseline = PointsOfElement(element.Child("Baseline"));
      line.text = TextEquivalent(element);
      std::ranges::replace(line.text, '\n', ' ');
    }
    PutInOrder(region.lines, upright && std::abs(NumberIn(region.element.Attribute("orientation"))) < 45);
    const bool innermost = !region.element.Child("TextRegion");
    if (innermost && std::ranges::all_of(region.lines, IsAllSpace, &MarkupPart::text))
      region.text = TextEquivalent(region.element);
    const bool holds_text = region.element.Name() == "TextRegion" || region.element.Name() == "TableCell";
    if (!region.lines.empty() || (innermost && holds_text)) all.push_back(region);
    AddPageRegions(region, order, upright, all);
  }
}

}  // namespace

std::vector<MarkupPage> PagesOfPageXml(XmlNode root) {
  std::vector<MarkupPage> pages;
  for (const XmlNode page : root.Children("Page")) {
    std::vector<MarkupPart> regions;
    AddPageRegions({page}, ReadingOrder(page.Child("ReadingOrder")), true, regions);
    PutInOrder(regions, false);
    pages.push_back(
        PageOfParts(0, NumberIn(page.Attribute("imageWidth")), NumberIn(page.Attribute("imageHeight")), regions));
  }
  return pages;
}

}  // namespace glyphd::reader
