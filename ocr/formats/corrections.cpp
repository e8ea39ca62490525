#include "ocr/formats/corrections.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <system_error>
#include <utility>

#include <pugixml.hpp>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "proto/base64.h"

namespace glyphd::reader {
namespace {

constexpr std::uintmax_t kMostCorrectionBytes = 256 << 20;

// Comments and CDATA part an element's text.
std::string WholeText(pugi::xml_node element) {
  std::string text;
  for (const pugi::xml_node part : element.children()) text += part.value();
  return text;
}

class CorrectionSource final : public Source {
 public:
  CorrectionSource(const std::filesystem::path& file, const ReadOptions& options, PageWork work)
      : name_(file.string()), max_pixels_(options.max_pixels), work_(std::move(work)) {
    const std::uintmax_t size = std::filesystem::file_size(file);
    if (size > kMostCorrectionBytes) RefuseInput("is past the limit of {} MiB", kMostCorrectionBytes >> 20);
    const pugi::xml_parse_result result = document_.load_file(file.c_str());
    if (!result) RefuseInput("is not well-formed XML, at byte {}: {}", result.offset, result.description());
    const auto lines = document_.child("proofread").children("line");
    lines_.assign(lines.begin(), lines.end());
    if (lines_.empty()) RefuseInput("holds no corrected line");
  }

  std::optional<ReadTask> Next() override {
    if (next_ == lines_.size()) return std::nullopt;
    const pugi::xml_node line = lines_[next_];
    std::string place = line.attribute("place").value();
    std::ranges::replace_if(place, [](unsigned char letter) { return letter < ' '; }, ' ');
    const std::string prefix = fmt::format("{}: ", place.empty() ? fmt::format("correction {}", next_ + 1) : place);
    auto run = [name = name_, max_pixels = max_pixels_, work = work_, number = static_cast<int>(next_), prefix,
                png = WholeText(line.child("png")),
                text = PageText{.file = "its correction",
                                .text = WholeText(line.child("text")),
                                .misread = WholeText(line.child("read"))}] {
      Chunk chunk;
      try {
        chunk = work({ScanOf({ToImage(FromPng(FromBase64(png), max_pixels))}), name, number,
                      fmt::format("{}: {}", name, prefix), text});
      } catch (const Error& error) {
        chunk.error = prefix + error.what();
      }
      chunk.page = number;
      return chunk;
    };
    return ReadTask{std::move(run), static_cast<double>(++next_) / static_cast<double>(lines_.size())};
  }

 private:
  std::string name_;
  std::uint64_t max_pixels_;
  PageWork work_;
  pugi::xml_document document_;
  std::vector<pugi::xml_node> lines_;
  std::size_t next_ = 0;
};

}  // namespace

bool HoldsCorrections(const std::filesystem::path& file) {
  constexpr std::size_t kStartBytes = 256;
  if (std::error_code ignored; LowerExtension(file) != ".xml" || !std::filesystem::is_regular_file(file, ignored))
    return false;
  std::string start = ReadFileStart(file, kStartBytes);
  std::erase(start, '\0');  // As in UTF-16
  return start.find("<proofread") != std::string::npos;
}

std::unique_ptr<Source> OpenCorrections(const std::filesystem::path& file, const ReadOptions& options, PageWork work) {
  return std::make_unique<CorrectionSource>(file, options, std::move(work));
}

}  // namespace glyphd::reader
