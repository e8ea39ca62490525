#include "ocr/image/page_ranges.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"

namespace glyphd::reader {
namespace {

constexpr int kAnyLastPage = std::numeric_limits<int>::max();

PageRange ParsePageRange(std::string_view text) {
  const auto page = [&](std::string_view digits, int absent) {
    digits = TrimBlanks(digits);
    if (digits.empty()) return absent;
    int number = 0;
    if (std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end() || number < 1) {
      RefuseInput("--pages takes pages and ranges that count from 1, such as 1-10,15,20-; not \"{:.40}\"", text);
    }
    return number;
  };
  const std::string_view dash = text.find("–") == std::string_view::npos ? "-" : "–";
  const std::size_t at = text.find(dash);
  if (at == std::string_view::npos) return {page(text, 0), page(text, 0)};
  const PageRange range{page(text.substr(0, at), 1), page(text.substr(at + dash.size()), kAnyLastPage)};
  if (range.last < range.first) RefuseInput("--pages: the range {:.40} runs backwards", text);
  return range;
}

}  // namespace

std::vector<PageRange> ParsePageRanges(std::string_view text) {
  if (text.empty()) return {{1, kAnyLastPage}};
  std::vector<PageRange> ranges;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_of(",;", start), text.size());
    if (const auto item = TrimBlanks(text.substr(start, end - start)); !item.empty()) {
      ranges.push_back(ParsePageRange(item));
    }
  }
  if (ranges.empty()) RefuseInput("--pages names no page");
  return ranges;
}

std::vector<int> ChoosePages(std::span<const PageRange> ranges, int count) {
  for (const PageRange& range : ranges) {
    if (range.first > count) RefuseInput("--pages asks for page {}, but the last is {}", range.first, count);
  }
  std::vector<int> pages;
  for (int page = 0; page < count; ++page) {
    const auto holds = [&](const PageRange& range) { return range.first <= page + 1 && page < range.last; };
    if (std::ranges::any_of(ranges, holds)) pages.push_back(page);
  }
  return pages;
}

}  // namespace glyphd::reader
