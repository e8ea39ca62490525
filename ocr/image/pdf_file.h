// The pages of a PDF, as images.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "ocr/image/poppler.h"
#include "ocr/image/vips.h"

class QPDF;

namespace glyphd::reader {

// A PDF's header may stand anywhere in its first bytes.
inline constexpr std::size_t kPdfStartBytes = 1024;
bool StartsAPdf(std::string_view start);

struct PdfImage {
  TemporaryFolder folder;
  std::filesystem::path file;  // In that folder
  Resolution resolution;
  int orientation = 1;  // In place of any that the file has
  std::vector<std::string> warnings;
};

// Safe from any thread. Throws Error, without the file's name.
class PdfFile {
 public:
  explicit PdfFile(const std::filesystem::path& path);

  [[nodiscard]] int Pages() const { return pages_; }

  // A scanned page's own image, or else the page rendered. Pages count from 0.
  PdfImage ImageOf(int number, Colour colour, const SizeCheck& check);

 private:
  // Writes the page alone into `image.file`, and returns the command, less its files, that makes an image of that.
  std::vector<std::string> Isolate(int number, Colour colour, const SizeCheck& check, PdfImage& image);

  std::mutex mutex_;  // Guards the next two
  std::shared_ptr<QPDF> document_;
  std::string repair_;  // What was wrong with the file as a whole, until a page has told of it
  int pages_ = 0;
};

}  // namespace glyphd::reader
