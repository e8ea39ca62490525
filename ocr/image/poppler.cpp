#include "ocr/image/poppler.h"

#include <algorithm>

#include "ocr/base/program.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"

namespace glyphd::reader {
namespace {

constexpr std::uint64_t kPopplerBytes = 1 << 30;
constexpr std::uint64_t kPopplerBytesAPixel = 24;  // JPEG 2000 takes the most

// Its lines read "Syntax Error (offset): cause", "Syntax Warning: cause" and so on. Spare bytes and a font that has to
// be replaced cost nothing that a viewer shows.
void SortErrors(std::string_view log, PopplerOutput& output) {
  for (const std::string_view line : TextLines(log)) {
    const auto has = [&](std::initializer_list<std::string_view> parts) {
      return std::ranges::any_of(parts, [&](std::string_view part) { return line.find(part) != line.npos; });
    };
    const std::size_t colon = line.find(": ");
    if (colon == line.npos || line.find("Error") > colon || has({"extraneous", "font", "Font"})) continue;
    std::string& kind =
        has({"flate", "CCITT", "JBIG2", "LZW", "JPX", "DCT", "mage"}) ? output.image_loss : output.other_loss;
    if (kind.empty()) kind = line.substr(colon + 2, 200);
  }
}

}  // namespace

PopplerOutput RunPoppler(std::vector<std::string> command, std::string_view pdf, std::uint64_t pixels) {
  const std::string name = command[0];
  auto [bytes, errors, status] =
      RunProgram(std::move(command), pdf, kPopplerBytes + kPopplerBytesAPixel * pixels + pdf.size(), "poppler-utils");
  PopplerOutput output{std::move(bytes)};
  SortErrors(errors, output);
  if (status != 0) RefuseInput("{} failed with status {}: {}", name, status, output.other_loss);
  return output;
}

}  // namespace glyphd::reader
