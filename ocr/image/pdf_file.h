// The pages of a PDF, as a viewer shows them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "glyphd/page.h"
#include "ocr/base/temporary.h"
#include "ocr/image/image_file.h"

class QPDF;

namespace glyphd::reader {

struct LonePage;

// A PDF's header may stand anywhere in its first bytes.
inline constexpr std::size_t kPdfStartBytes = 1024;
bool StartsAPdf(std::string_view start);

// Each page holds what it inherits. The file is held open only if `keep_open`, which is faster. Throws Error.
std::shared_ptr<QPDF> OpenPdf(const std::filesystem::path& path, bool keep_open = true);

struct DrawnPage {
  DecodedImage image;
  std::vector<std::string> warnings;
};

// The text that a page already has.
struct PdfText {
  std::size_t hidden_by = 0;  // What comes before this many images is covered by them: see RemoveText
  std::vector<Box> visible;   // The other words
};

// Safe from any thread. Pages count from 0. Throws Error, without the file's name.
class PdfFile {
 public:
  explicit PdfFile(const std::filesystem::path& path);

  [[nodiscard]] int Pages() const { return pages_; }

  DrawnPage Draw(int number, Colour colour, const SizeCheck& check);
  // Measured on the page as it is drawn.
  PdfText TextOf(int number);

 private:
  LonePage Isolate(int number, std::optional<std::size_t> hidden_by = {});
  // The page's plain image, several times as fast as it is drawn. Null if anything is amiss: then the renderer decides.
  Image TakeOutImage(const LonePage& page, Colour colour);

  std::mutex mutex_;  // Guards the next four
  std::optional<TemporaryPath> folder_;
  std::optional<TemporaryPath> link_;
  std::shared_ptr<QPDF> document_;
  std::string repair_;  // What was wrong with the file as a whole, until a page has told of it
  int pages_ = 0;
};

}  // namespace glyphd::reader
