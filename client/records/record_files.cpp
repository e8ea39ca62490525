#include "client/records/record_files.h"

#include <algorithm>
#include <cctype>

#include "client/records/hex_lines.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/formats/corrections.h"
#include "ocr/image/image_file.h"
#include "ocr/image/pdf_file.h"

namespace glyphd {
namespace {

InputKind KindOfContent(const std::filesystem::path& path, const ReadOptions& options) {
  using std::string_view_literals::operator""sv;
  const std::string start = ReadFileStart(path, 128);
  const std::string extension = LowerExtension(path);
  // Labels that come first in a table, such as BMW and P1, begin as images do.
  if ((extension == ".csv" || extension == ".tsv" || extension == ".hex") && start.find('\0') == std::string::npos)
    return InputKind::kHexLines;
  if (reader::StartsAnImage(start) || reader::StartsAPdf(ReadFileStart(path, reader::kPdfStartBytes)))
    return options.single_glyphs ? InputKind::kGlyphImages : InputKind::kPages;
  if (reader::HoldsCorrections(path)) return InputKind::kPages;
  if (start.starts_with("\x93NUMPY") || extension == ".npy") return InputKind::kArray;
  for (const auto mark : {"\0\1\0\0"sv, "OTTO"sv, "true"sv, "ttcf"sv, "wOFF"sv, "wOF2"sv, "STARTFONT"sv, "\1fcp"sv}) {
    if (start.starts_with(mark) || path.string().ends_with(".pcf.gz")) return InputKind::kFont;
  }
  if (extension == ".box") RefuseInput("a .box file is read along with its image: name only the image");
  if (extension == ".labels") RefuseInput("a labels file is read along with its .npy file: name only that");
  if (start.starts_with("AT&TFORM"))
    RefuseInput("DjVu is not read: convert it with `ddjvu -format=tiff FILE pages.tif`");
  if (extension == ".npz") RefuseInput("an .npz archive is not read: `unzip` it into .npy files");
  const auto digits = std::ranges::count_if(start, [](unsigned char letter) { return std::isxdigit(letter) != 0; });
  if (extension == ".hex" || extension == ".csv" || extension == ".txt" || digits >= 64) return InputKind::kHexLines;
  if (start.empty()) RefuseInput("is empty");
  RefuseInput(
      "is not an image (TIFF, PNG, JPEG, JPEG 2000, WebP, GIF, BMP, PNM), a PDF, a font, a .npy file or hex lines");
}

// Every line is checked first, so that a file with a fault gives nothing rather than a part.
Chunk ReadHexLines(const std::filesystem::path& path, const ReadOptions& options) {
  HexLines lines = ParseHexLines(ReadTextFile(path), options.codes);
  LabelList given = ReadLabelsFor(path, options, lines.records.size());
  return {.origin = Origin::kCodes,
          .records = std::move(lines.records),
          .labels = std::move(given.labels.empty() ? lines.labels : given.labels),
          .warnings = std::move(given.warnings)};
}

}  // namespace

InputKind KindOfInput(const std::filesystem::path& path, const ReadOptions& options) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) RefuseInput("cannot be read: {}", error.message());
  const bool folder = std::filesystem::is_directory(status);
  if (!folder && !std::filesystem::is_regular_file(status)) RefuseInput("is not a file or a folder: save it to a file");
  const InputKind kind = folder ? InputKind::kGlyphImages : KindOfContent(path, options);
  const bool images = kind == InputKind::kPages || kind == InputKind::kGlyphImages;
  if (!options.pages.empty() && (folder || !images)) RefuseInput("--pages is for image files and PDFs only");
  if (!options.labels.empty() && (images || kind == InputKind::kFont))
    RefuseInput("--labels is for .npy files and hex lines only");
  return kind;
}

std::vector<ChunkTask> TasksOf(const std::filesystem::path& path, InputKind kind, const ReadOptions& options) {
  if (kind == InputKind::kArray) return TasksOfArray(path, options);
  if (kind == InputKind::kGlyphImages) return TasksOfGlyphImages(path, options);
  return {{path, std::bind_front(kind == InputKind::kFont ? ReadFont : ReadHexLines, path, std::cref(options))}};
}

}  // namespace glyphd
