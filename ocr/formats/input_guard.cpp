#include "ocr/formats/input_guard.h"

#include <utility>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/formats/checksum.h"
#include "ocr/formats/transcription_finder.h"

namespace glyphd::reader {
namespace {

std::string LowerStem(const std::filesystem::path& file) { return LowerAscii(file.stem()); }

}  // namespace

InputGuard::InputGuard(std::span<const std::filesystem::path> inputs, bool use_boxes, std::filesystem::path texts)
    : use_boxes_(use_boxes), texts_(std::move(texts)) {
  for (std::error_code ignored; const std::filesystem::path& input : inputs) {
    if (!inputs_.insert(std::filesystem::canonical(input, ignored)).second) continue;
    by_stem_.emplace(LowerStem(input), input);
    if (StemOfPage(input) != input.stem()) by_stem_.emplace(LowerAscii(StemOfPage(input)), input);
  }
}

void InputGuard::Check(const std::filesystem::path& output) const {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(output, ignored)) return;
  const auto refuse = [&](const std::string& what) { throw UsageError(output.string() + " " + what); };
  if (inputs_.contains(std::filesystem::canonical(output, ignored))) refuse("is both an input and the output");
  const std::string extension = LowerExtension(output);
  const bool among_texts =
      std::filesystem::equivalent(std::filesystem::absolute(output).parent_path(), texts_, ignored);
  const auto may_hold_corrections = [&] {
    if (extension == ".txt") return among_texts || LowerExtension(output.stem()) == ".gt";
    return extension != ".box" && !std::filesystem::is_empty(output, ignored) && HoldsText(output) &&
           !IsUneditedReading(output);
  };
  const auto check = [&](const std::string& stem) {
    const auto is_output = [&](const auto& file) {
      return file && std::filesystem::equivalent(*file, output, ignored);
    };
    for (auto [each, end] = by_stem_.equal_range(stem); each != end; ++each) {
      const std::filesystem::path& image = each->second;
      if (use_boxes_ && is_output(FindBeside(image, ".box"))) {
        refuse(fmt::format("holds the boxes and labels of {}: write to another file", image.string()));
      }
      if (may_hold_corrections()) {
        refuse(fmt::format("is the transcription of {}, and may hold corrections: write to another file, or remove it",
                           image.string()));
      }
    }
  };
  // As in NAME.xml, NAME.gt.txt and NAME-0001.xml.
  for (const std::string& stem : {LowerStem(output), LowerStem(output.stem())}) {
    check(stem);
    if (const std::size_t dash = stem.rfind('-'); dash != std::string::npos) check(stem.substr(0, dash));
  }
}

}  // namespace glyphd::reader
