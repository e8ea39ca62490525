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

}  // namespace

bool HoldsCorrections(const std::filesystem::path& file) {
  constexpr std::size_t kStartBytes = 256;
  if (std::error_code ignored; LowerExtension(file) != ".xml" || !std::filesystem::is_regular_file(file, ignored))
    return false;
  std::string start = ReadFileStart(file, kStartBytes);
  std::erase(start, '\0');  // As in UTF-16
  return start.find("<proofread") != std::string::npos;
}

std::vector<Correction> ReadCorrections(const std::filesystem::path& file) {
  const std::uintmax_t size = std::filesystem::file_size(file);
  if (size > kMostCorrectionBytes) RefuseInput("is past the limit of {} MiB", kMostCorrectionBytes >> 20);
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_file(file.c_str());
  if (!result) RefuseInput("is not well-formed XML, at byte {}: {}", result.offset, result.description());
  std::vector<Correction> corrections;
  for (const pugi::xml_node line : document.child("proofread").children("line")) {
    corrections.push_back({line.attribute("place").value(), FromBase64(WholeText(line.child("png"))),
                           WholeText(line.child("text")), WholeText(line.child("read"))});
  }
  if (corrections.empty()) RefuseInput("holds no corrected line");
  return corrections;
}

}  // namespace glyphd::reader
