// The pages of one file: an image in any format, or a PDF.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "glyphd/page.h"
#include "ocr/image/image_file.h"

namespace glyphd::reader {

class PdfFile;

// A page to be read.
struct GreyPage {
  Image image;  // Of 1 or 8 bits, with the file's orientation tag applied
  Resolution resolution;
  std::vector<Notice> warnings;
};

// A page without loss, to be shown or stored again.
struct OriginalPage {
  DecodedImage upright;  // In full colour, and of the size of the GreyPage
  // Where the file is a JPEG or JPEG 2000 of grey or RGB, its bytes; and how they are to be turned, as EXIF numbers it.
  // The programs that show CMYK do not agree on its polarity.
  std::string stored;
  int stored_orientation = 1;
};

// Safe from any thread. What it throws is Error, which names neither the file nor the page.
class PageFile {
 public:
  // Lists the pages that `pages` names, as ParsePageRanges takes them, and decodes nothing.
  PageFile(std::filesystem::path path, std::string_view pages, std::uint64_t max_pixels);

  [[nodiscard]] std::size_t size() const { return numbers_.size(); }
  // The page's number in its file, from 0 as in a .box file.
  [[nodiscard]] int Number(std::size_t index) const { return numbers_[index]; }
  // All of them, chosen or not.
  [[nodiscard]] int Count() const { return count_; }
  // For each page number in a .box file whose highest is `highest`: the index of that page; or -1 for a thumbnail,
  // which Tesseract counts as a page, and for a page that was not asked for. Too short if the file has no such page.
  [[nodiscard]] std::vector<int> IndexesOfBoxPages(int highest) const;

  [[nodiscard]] GreyPage Read(std::size_t index) const;
  // Upright and grey, for an image of one glyph. `check` is asked as well as the limit on pixels.
  [[nodiscard]] Picture ReadGrey(std::size_t index, const SizeCheck& check) const;
  [[nodiscard]] OriginalPage ReadOriginal(std::size_t index, const SizeCheck& check = {}) const;
  // Null for an image.
  [[nodiscard]] PdfFile* Pdf() const { return pdf_.get(); }

 private:
  struct Decoded {
    OriginalPage page;
    std::vector<std::string> warnings;
  };

  [[nodiscard]] Decoded Decode(std::size_t index, Colour colour, const SizeCheck& check = {}) const;

  std::filesystem::path path_;
  std::uint64_t max_pixels_;
  std::vector<ImagePage> images_;
  std::shared_ptr<PdfFile> pdf_;  // In place of the images
  int count_ = 0;
  std::vector<int> numbers_;
};

}  // namespace glyphd::reader
