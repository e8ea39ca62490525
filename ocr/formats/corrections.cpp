#include "ocr/formats/corrections.h"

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
    if (line.Child("text").Text().size() + line.Child("read").Text().size() > kMostPageTextBytes) {
      RefuseInput("correction {} is past the limit of {} bytes", corrections.size(), kMostPageTextBytes);
    }
  }
  if (corrections.empty()) RefuseInput("holds no corrected line");
  return corrections;
}

}  // namespace glyphd::reader
