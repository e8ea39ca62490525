// Other programs cannot open one page of a PDF or TIFF, so its hOCR, ALTO or PAGE file points to a PNG of it.
#pragma once

#include <deque>
#include <filesystem>
#include <string>

#include "ocr/formats/page_images.h"

namespace glyphd::reader {

// Both members may throw Error.
class PagePictures {
 public:
  PagePictures();

  // The image that `file` is to name: the page's source, or a PNG beside `file`, which is there after Finish.
  // It takes the place of no PNG but ours.
  std::filesystem::path ImageFor(const Page& page, const std::filesystem::path& file);
  void Finish() { pngs_.Finish(); }

 private:
  std::deque<std::filesystem::path> waiting_;
  PageImages<std::string> pngs_;
};

}  // namespace glyphd::reader
