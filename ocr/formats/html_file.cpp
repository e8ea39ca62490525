#include "ocr/formats/html_file.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "embedded/kPageScript.h"
#include "embedded/kPageStyle.h"
#include "ocr/image/picture.h"
#include "proto/base64.h"

namespace glyphd::reader {
namespace {

constexpr int kLongestShownSide = 56;

std::string QuotedBase64(std::span<const std::uint8_t> bytes) {
  return '"' + ToBase64({reinterpret_cast<const char*>(bytes.data()), bytes.size()}) + '"';
}

// Our encoder measures top and bottom upwards, with the baseline at 128. It is what tells a comma from an apostrophe.
std::uint8_t PackBaseline(const Record& record, const Picture& crop) {
  const int top = record.metrics[kTop];
  const int bottom = record.metrics[kBottom];
  if (!record.Knows(kTop) || !record.Knows(kBottom) || top <= bottom) return 0;
  return static_cast<std::uint8_t>(std::clamp(128 + (top - 128) * crop.height / (top - bottom), 1, 255));
}

}  // namespace

void BeginHtml(std::ostream& out, std::string_view body) {
  out << R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>glyphd</title>
<style>
)" << embedded::kPageStyle
      << "</style>\n"
      << body << R"(<script type="application/json" id="data">)";
}

void EndHtml(std::ostream& out, std::string_view script) {
  out << "</script>\n<script>\n" << embedded::kPageScript << script << "</script>\n</html>\n";
}

std::string PackBytes(std::string_view bytes) {
  return QuotedBase64({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
}

std::string PackRecord(const Record& record) {
  return QuotedBase64({reinterpret_cast<const std::uint8_t*>(&record), offsetof(Record, classes)});
}

std::string PackPicture(const Record& record, const Picture& crop) {
  const bool has_crop = !crop.pixels.empty();
  const Picture picture = has_crop ? ShrinkToCrop(crop, kLongestShownSide) : CellsPicture(record);
  const bool bilevel = std::ranges::all_of(picture.pixels, [](std::uint8_t grey) { return grey == 0 || grey == 255; });
  const unsigned bits = bilevel ? 1 : picture.pixels.size() <= 1024 ? 4 : 2;

  std::vector<std::uint8_t> bytes{static_cast<std::uint8_t>(picture.width), static_cast<std::uint8_t>(picture.height),
                                  static_cast<std::uint8_t>(picture.shrunk), static_cast<std::uint8_t>(bits),
                                  has_crop ? PackBaseline(record, picture) : std::uint8_t{0}};
  std::size_t position = 0;
  for (const std::uint8_t grey : picture.pixels) {
    if (position % 8 == 0) bytes.push_back(0);
    bytes.back() |= (255U - grey) >> (8 - bits) << (8 - bits - position % 8);
    position += bits;
  }
  return QuotedBase64(bytes);
}

}  // namespace glyphd::reader
