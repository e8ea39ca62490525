// The pages of one file: an image in any format, or a PDF.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "client/read/image/image_file.h"
#include "client/read/image/scan.h"
#include "client/read/reader.h"

namespace glyphd {

class PdfFile;

// A page without loss, to be shown or stored again.
struct OriginalPage {
  DecodedImage upright;  // In full colour, and of the size of the page's Scan
  // Where the page was stored as a JPEG of grey or RGB, its bytes; and how they are to be turned, as EXIF numbers it.
  std::string jpeg;
  int jpeg_orientation = 1;
};

// Safe from any thread. What it throws is Error, which names neither the file nor the page.
class PageFile {
 public:
  // Lists the pages that `options` asks for, and decodes nothing.
  PageFile(std::filesystem::path path, const ReadOptions& options);

  [[nodiscard]] std::size_t size() const { return numbers_.size(); }
  // The page's number in its file, from 0 as in a .box file.
  [[nodiscard]] int Number(std::size_t index) const { return numbers_[index]; }
  // What goes before a message about the page: "page 3: ", or nothing for an image of one page.
  [[nodiscard]] std::string Prefix(std::size_t index) const;
  // For each page number in a .box file whose highest is `highest`: the index of that page; or -1 for a thumbnail,
  // which Tesseract counts as a page, and for a page that was not asked for. Too short if the file has no such page.
  [[nodiscard]] std::vector<int> IndexesOfBoxPages(int highest) const;

  [[nodiscard]] Scan Read(std::size_t index) const;
  // Upright and grey, for an image of one glyph. `check` is asked as well as the limit on pixels.
  [[nodiscard]] Picture ReadGrey(std::size_t index, const SizeCheck& check) const;
  [[nodiscard]] OriginalPage ReadOriginal(std::size_t index) const;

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

}  // namespace glyphd
