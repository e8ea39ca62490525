#include "ocr/formats/page_pictures.h"

#include <system_error>

#include "ocr/base/files.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/formats/own_outputs.h"
#include "ocr/formats/pdf_image.h"
#include "ocr/image/pdf_file.h"

namespace glyphd::reader {
namespace {

std::string PngOfPage(const PageFile& file, const Page& page) {
  return EncodeAsPng(file.ReadOriginal(page.number).upright, kPictureMark);
}

}  // namespace

PagePictures::PagePictures()
    : pngs_(PngOfPage, [this](const std::string& png) {
        OutputFile file(waiting_.front());
        waiting_.pop_front();
        file.Stream() << png;
        file.Commit();
      }) {}

std::filesystem::path PagePictures::ImageFor(const Page& page, const std::filesystem::path& file) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const bool to_a_device = fs::exists(file, ignored) && !fs::is_regular_file(file, ignored);
  if (to_a_device || !fs::is_regular_file(page.source, ignored)) return page.source;
  if (const std::string start = ReadFileStart(page.source, kPdfStartBytes);
      StartsAnImage(start) ? page.pages_in_file == 1 : !StartsAPdf(start)) {
    return page.source;
  }
  fs::path png = fs::path(file).replace_extension(".png");
  if (fs::exists(png, ignored) && !IsOurPicture(png)) {
    throw UsageError(
        fmt::format("{} is where the image for {} would go: move it, or write elsewhere", png.string(), file.string()));
  }
  waiting_.push_back(png);
  pngs_.Add(page);
  return png;
}

}  // namespace glyphd::reader
