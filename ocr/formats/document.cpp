#include "ocr/formats/document.h"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/predicate.hpp>

#include "ocr/base/text.h"

namespace glyphd::reader {

const PageFormat* PageFormatNamed(std::string_view name) {
  static constexpr std::array kFormats{
      PageFormat{"txt", ".txt", "", MakeText},
      PageFormat{"box", ".box", "", MakeBoxes},
      PageFormat{"hocr", ".hocr", ".html", MakeHocr},
      PageFormat{"alto", ".xml", ".xml", MakeAlto},
      PageFormat{"page", ".xml", ".xml", MakePageXml},
      PageFormat{"pdf", ".pdf", "", MakePdf},
      PageFormat{"proof", ".proof.html", ".html", MakeProof},
  };
  const auto* found = std::ranges::find_if(kFormats, [&](const auto& each) { return boost::iequals(each.name, name); });
  return found == kFormats.end() ? nullptr : found;
}

const PageFormat* PageFormatOfFile(const std::filesystem::path& file, const PageFormat* wanted) {
  const auto named_by = [](const auto& path) { return PageFormatNamed(LowerExtension(path).erase(0, 1)); };
  for (const PageFormat* format : {named_by(file.stem()), wanted}) {
    if (format != nullptr && file.has_extension() && format->shared_extension == LowerExtension(file)) return format;
  }
  return named_by(file);
}

}  // namespace glyphd::reader
