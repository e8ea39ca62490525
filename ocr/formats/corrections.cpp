#include "ocr/formats/corrections.h"

#include <sstream>
#include <string>
#include <system_error>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/formats/transcription.h"
#include "ocr/formats/xml.h"
#include "proto/base64.h"

namespace glyphd::reader {

bool HoldsCorrections(const std::filesystem::path& file) {
  std::error_code ignored;
  return LowerExtension(file) == ".xml" && std::filesystem::is_regular_file(file, ignored) &&
         XmlTree::ReadStart(file).Root().Name() == "proofread";
}

std::vector<Correction> ReadCorrections(const std::filesystem::path& file) {
  const XmlTree tree = XmlTree::Read(file, kMaxTextFileBytes);
  std::vector<Correction> corrections;
  for (const XmlNode line : tree.Root().Children("line")) {
    corrections.push_back({std::string(line.Attribute("place")), FromBase64(line.Child("png").Text()),
                           line.Child("text").Text(), line.Child("read").Text()});
    if (!line.Attribute("page").empty()) {
      auto& [page, box, text] = corrections.back().checked.emplace(CheckedLine{.text = corrections.back().text});
      std::istringstream in(fmt::format("{} {}", line.Attribute("page"), line.Attribute("box")));
      in.imbue(std::locale::classic());
      in >> std::hex >> page >> std::dec >> box.left >> box.top >> box.right >> box.bottom;
      if (!in || !corrections.back().checked->HasBox())
        RefuseInput("correction {} has a damaged page or box", corrections.size());
    }
    if (line.Child("text").Text().size() + line.Child("read").Text().size() > kMostPageTextBytes) {
      RefuseInput("correction {} is past the limit of {} bytes", corrections.size(), kMostPageTextBytes);
    }
  }
  if (corrections.empty()) RefuseInput("holds no corrected line");
  return corrections;
}

}  // namespace glyphd::reader
