#include "client/records/source.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/image/image_file.h"
#include "ocr/image/pdf_file.h"

namespace glyphd {

std::unique_ptr<Source> OpenSource(const std::filesystem::path& path, const ReadOptions& options) {
  using std::string_view_literals::operator""sv;
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) RefuseInput("cannot be read: {}", error.message());
  const bool folder = std::filesystem::is_directory(status);
  if (!folder && !std::filesystem::is_regular_file(status)) RefuseInput("is not a file or a folder: save it to a file");

  const std::string start = folder ? "" : ReadFileStart(path, 128);
  const std::string extension = LowerExtension(path);
  const auto starts_with = [&](std::initializer_list<std::string_view> marks) {
    return std::ranges::any_of(marks, [&](std::string_view mark) { return start.starts_with(mark); });
  };
  const auto refuse_labels = [&] {
    if (!options.labels.empty()) RefuseInput("--labels is for .npy files and hex lines only");
  };

  // Labels that come first in a table, such as BMW and P1, begin as images do.
  const bool is_table = !folder && (extension == ".csv" || extension == ".tsv" || extension == ".hex") &&
                        start.find('\0') == std::string::npos;
  const bool has_pages =
      !folder && !is_table && (StartsAnImage(start) || StartsAPdf(ReadFileStart(path, kPdfStartBytes)));
  if (!has_pages && !options.pages.empty()) RefuseInput("--pages is for image files and PDFs only");
  if (folder || has_pages) {
    refuse_labels();
    return folder || options.single_glyphs ? OpenGlyphImages(path, options) : OpenPages(path, options);
  }
  if (is_table) return OpenHexLines(path, options);
  if (starts_with({"\x93NUMPY"}) || extension == ".npy") return OpenNpy(path, options);
  if (starts_with({"\0\1\0\0"sv, "OTTO", "true", "ttcf", "wOFF", "wOF2", "STARTFONT", "\1fcp"}) ||
      path.string().ends_with(".pcf.gz")) {
    refuse_labels();
    return OpenFont(path, options);
  }
  if (extension == ".box") RefuseInput("a .box file is read along with its image: name only the image");
  if (extension == ".labels") RefuseInput("a labels file is read along with its .npy file: name only that");
  if (starts_with({"AT&TFORM"})) RefuseInput("DjVu is not read: convert it with `ddjvu -format=tiff FILE pages.tif`");
  if (extension == ".npz") RefuseInput("an .npz archive is not read: `unzip` it into .npy files");
  const auto digits = std::ranges::count_if(start, [](unsigned char letter) { return std::isxdigit(letter) != 0; });
  if (extension == ".hex" || extension == ".csv" || extension == ".txt" || digits >= 64)
    return OpenHexLines(path, options);
  if (start.empty()) RefuseInput("is empty");
  RefuseInput(
      "is not an image (TIFF, PNG, JPEG, JPEG 2000, WebP, GIF, BMP, PNM), a PDF, a font, a .npy file or hex lines");
}

}  // namespace glyphd
