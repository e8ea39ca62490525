#include "ocr/formats/input_guard.h"

#include <boost/algorithm/string/case_conv.hpp>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/formats/checksum.h"
#include "ocr/formats/transcription.h"

namespace glyphd::reader {
namespace {

std::string LowerStem(const std::filesystem::path& file) { return boost::to_lower_copy(file.stem().string()); }

}  // namespace

InputGuard::InputGuard(std::span<const std::filesystem::path> inputs, bool use_boxes) : use_boxes_(use_boxes) {
  for (std::error_code ignored; const std::filesystem::path& input : inputs) {
    if (!inputs_.insert(std::filesystem::canonical(input, ignored)).second) continue;
    const std::string inner = LowerExtension(input.stem());
    by_stem_.emplace(LowerStem(input), input);
    if (inner == ".bin" || inner == ".nrm") by_stem_.emplace(LowerStem(input.stem()), input);
  }
}

void InputGuard::Check(const std::filesystem::path& output) const {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(output, ignored)) return;
  const auto refuse = [&](const std::string& what) { throw UsageError(output.string() + " " + what); };
  if (inputs_.contains(std::filesystem::canonical(output, ignored))) refuse("is both an input and the output");
  const auto check = [&](const std::string& stem, const std::string& page) {
    const auto is_output = [&](const auto& file) {
      return file && std::filesystem::equivalent(*file, output, ignored);
    };
    for (auto [each, end] = by_stem_.equal_range(stem); each != end; ++each) {
      const std::filesystem::path& image = each->second;
      if (use_boxes_ && is_output(FindBeside(image, ".box"))) {
        refuse(fmt::format("holds the boxes and labels of {}: write to another file", image.string()));
      }
      const auto named = image.parent_path() / (image.stem().string() + page + image.extension().string());
      if (LowerExtension(output) != ".box" && is_output(FindTranscription(named)) && !IsUneditedReading(output)) {
        refuse(fmt::format("is the transcription of {}, and may hold corrections: write to another file, or remove it",
                           image.string()));
      }
    }
  };
  // As in NAME.xml, NAME.gt.txt and NAME-0001.xml.
  for (const std::string& stem : {LowerStem(output), LowerStem(output.stem())}) {
    check(stem, "");
    if (const std::size_t dash = stem.rfind('-'); dash != std::string::npos)
      check(stem.substr(0, dash), stem.substr(dash));
  }
}

}  // namespace glyphd::reader
