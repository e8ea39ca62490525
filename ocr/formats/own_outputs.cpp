#include "ocr/formats/own_outputs.h"

#include <algorithm>
#include <set>

#include "ocr/base/files.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/image/pdf_content.h"
#include "ocr/image/pdf_file.h"

namespace glyphd::reader {
namespace {

bool IsOurPdf(const std::filesystem::path& file) try {
  return LowerExtension(file) == ".pdf" &&
         WithQpdf("the PDF", [&] { return std::ranges::any_of(OpenPdf(file)->getAllPages(), HasOurXObject); });
} catch (const Error&) {
  return false;  // Reported when it is read
}

}  // namespace

bool IsOurPicture(const std::filesystem::path& file) try {
  constexpr std::size_t kPastTheComment = 1024;
  return LowerExtension(file) == ".png" && ReadFileStart(file, kPastTheComment).find(kPictureMark) != std::string::npos;
} catch (const Error&) {
  return false;
}

std::vector<std::string> WithoutOurOutputs(std::vector<std::string> files) {
  std::set<std::string> sources;
  for (const std::string& file : files) {
    if (LowerExtension(file) != ".png") sources.insert(std::filesystem::path(file).stem());
  }
  std::erase_if(files, [&](const std::filesystem::path& file) {
    const std::string stem = file.stem();  // NAME or NAME-0001
    return (sources.contains(stem) || sources.contains(stem.substr(0, stem.rfind('-')))) && IsOurPicture(file);
  });
  std::vector<std::string> ours;
  for (const std::string& file : files) {
    if (IsOurPicture(file) || IsOurPdf(file)) ours.push_back(file);
  }
  if (!ours.empty() && ours.size() < files.size()) {
    throw UsageError(
        fmt::format("{} was written by glyphd, and may repeat the pages beside it: move it, or name the files in place "
                    "of their folder",
                    ours.front()));
  }
  return files;
}

}  // namespace glyphd::reader
