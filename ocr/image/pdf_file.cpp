#include "ocr/image/pdf_file.h"

#include <leptonica/allheaders.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "ocr/image/jpeg.h"
#include "ocr/image/page_ranges.h"
#include "ocr/image/pdf_lone_page.h"
#include "ocr/image/poppler.h"
#include "ocr/page/geometry.h"

#include <qpdf/ClosedFileInputSource.hh>

namespace glyphd::reader {
namespace {

// Takes all of them, and gives one. The first of several only says that the file is damaged.
std::string TakeWarnings(QPDF& document) {
  const std::vector<QPDFExc> warnings = document.getWarnings();
  return warnings.empty() ? "" : warnings[std::min<std::size_t>(1, warnings.size() - 1)].getMessageDetail();
}

// Counts the nodes of a tree of pages, before qpdf makes an object for each. It finds the loops itself.
void CountPageTree(const PdfObject& node, int depth, int& pages) {
  constexpr int kDeepest = 64;
  PdfObject kids = KeyOf(node, "/Kids");
  if (!kids.isArray() || depth == kDeepest) {
    if (++pages > kMostPages) RefuseInput("the PDF is past the limit of {} pages: split it with qpdf", kMostPages);
    return;
  }
  if (kids.getArrayNItems() == 0) CountPageTree(kids, depth, pages);
  for (const PdfObject& kid : kids.aitems()) CountPageTree(kid, depth + 1, pages);
}

// pdftoppm writes a PGM or PPM file with a header of three lines.
Samples SamplesOfDrawing(std::string_view bytes) {
  Samples samples;
  samples.colours = samples.bands = bytes.starts_with("P6") ? 3 : 1;
  const std::string_view header = bytes.substr(0, bytes.find("\n255\n"));
  std::from_chars(header.data() + header.find('\n') + 1, header.data() + header.size(), samples.width);
  std::from_chars(header.data() + header.find(' ') + 1, header.data() + header.size(), samples.height);
  const std::size_t size = static_cast<std::size_t>(samples.width) * samples.height * samples.bands;
  if (size == 0 || header.size() + size + 5 != bytes.size())
    RefuseInput("the page is damaged: Poppler did not draw it");
  samples.bytes.assign(bytes.end() - static_cast<std::ptrdiff_t>(size), bytes.end());
  return samples;
}

// pdftotext gives each as <word xMin="1.5" yMin=...>, in points.
std::vector<Box> WordBoxes(std::string_view html, Resolution resolution) {
  std::vector<Box> boxes;
  for (std::size_t at = 0; (at = html.find("<word ", at)) != std::string_view::npos;) {
    const auto next = [&](double pixels_an_inch) {
      double points = 0;
      at = std::min(html.find("=\"", at), html.size() - 2) + 2;
      std::from_chars(html.data() + at, html.data() + html.size(), points);
      return static_cast<int>(std::lround(std::clamp(points * pixels_an_inch / 72, -1e6, 1e6)));
    };
    boxes.push_back({next(resolution.x), next(resolution.y), next(resolution.x), next(resolution.y)});
  }
  return boxes;
}

}  // namespace

bool StartsAPdf(std::string_view start) { return start.find("%PDF-") != std::string_view::npos; }

std::shared_ptr<QPDF> OpenPdf(const std::filesystem::path& path, bool keep_open) {
  return WithQpdf("the PDF", [&] {
    std::shared_ptr<QPDF> document = QPDF::create();
    document->setSuppressWarnings(true);
    if (keep_open) {
      document->processFile(path.c_str());
    } else {
      document->processInputSource(std::make_shared<ClosedFileInputSource>(path.c_str()));
    }
    const PdfObject tree = document->getRoot().getKey("/Pages");
    PdfObject stated = KeyOf(tree, "/Count");
    int pages = 0;
    CountPageTree(tree, 0, pages);
    pages = static_cast<int>(document->getAllPages().size());
    if (pages == 0)
      RefuseInput("the PDF has no pages{}", document->anyWarnings() ? ": it is damaged or cut short" : "");
    if (document->anyWarnings() && stated.isInteger() && stated.getIntValue() > pages) {
      RefuseInput("the PDF is damaged or cut short: only {} of its {} pages are there", pages, stated.getIntValue());
    }
    document->pushInheritedAttributesToPage();
    return document;
  });
}

PdfFile::PdfFile(const std::filesystem::path& path)
    : document_(OpenPdf(path)),
      repair_(TakeWarnings(*document_)),
      pages_(static_cast<int>(document_->getAllPages().size())) {}

LonePage PdfFile::Isolate(int number, std::optional<std::size_t> hidden_by) {
  const std::lock_guard lock(mutex_);
  return WithQpdf("the page", [&] {
    document_->getWarnings();  // Those of a page that failed
    LonePage lone = IsolatePage(*document_, number, hidden_by);
    lone.damage = TakeWarnings(*document_);
    return lone;
  });
}

// pdfimages writes only to a file, so the name that it will choose is made a link to its standard output.
Image PdfFile::TakeOutImage(const LonePage& page, Colour colour) try {
  const PdfGrid& grid = page.grid;
  if (page.plain_colours > 0) {
    Samples samples = LoadJpeg(page.jpegs[0], [&](std::uint64_t width, std::uint64_t height) {
                        if (width != grid.width || height != grid.height) RefuseInput("the image has another size");
                      }).samples;
    return samples.bands == page.plain_colours ? Flatten(std::move(samples), colour) : nullptr;
  }
  if (!page.plain_bits) return nullptr;
  if (const std::lock_guard lock(mutex_); !folder_) {
    std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path() / "glyphd-XXXXXX");
    if (mkdtemp(name.data()) == nullptr) return nullptr;
    folder_.emplace(name);
    std::filesystem::create_symlink("/dev/stdout", link_.emplace(name + "/page-000.pbm").Path());
  }
  const PopplerOutput output = RunPoppler({"pdfimages", "-", folder_->Path() + "/page"}, page.pdf, page.Pixels());
  const bool sound = output.image_loss.empty() && output.other_loss.empty() &&
                     output.bytes.starts_with(fmt::format("P4\n{} {}\n", grid.width, grid.height));
  return Image(sound ? pixReadMemPnm(reinterpret_cast<const l_uint8*>(output.bytes.data()), output.bytes.size())
                     : nullptr);
} catch (const std::exception&) {
  return nullptr;
}

DrawnPage PdfFile::Draw(int number, Colour colour, const SizeCheck& check) {
  const LonePage lone = Isolate(number);
  const PdfGrid& grid = lone.grid;
  check(lone.image_width, lone.image_height);
  check(grid.width, grid.height);
  DrawnPage drawn{{TakeOutImage(lone, colour), grid.resolution}};
  PopplerOutput output;
  if (!drawn.image.image) {
    std::vector<std::string> command{
        "pdftoppm", "-scale-dimension-before-rotation",   "-rx", fmt::format("{:.10f}", grid.asked.x),
        "-ry",      fmt::format("{:.10f}", grid.asked.y), "-"};
    if (lone.grey) command.insert(command.begin() + 1, "-gray");
    output = RunPoppler(command, lone.pdf, lone.Pixels());
    for (const std::string_view jpeg : lone.jpegs) {
      if (output.image_loss.empty())
        output.image_loss = LossInJpeg(jpeg.substr(std::min(jpeg.find("\xFF\xD8"), jpeg.size())), lone.Pixels());
    }
    if (grid.is_scan && !output.image_loss.empty()) RefuseInput("the page's image is damaged ({})", output.image_loss);
    Samples samples = SamplesOfDrawing(std::exchange(output.bytes, {}));
    drawn.image.image = Flatten(std::move(samples), colour);
  }
  drawn.image.orientation = std::array{1, 6, 3, 8}[lone.turns_left];
  drawn.image.TurnUpright();
  const std::lock_guard lock(mutex_);
  if (!repair_.empty()) {
    drawn.warnings.push_back(
        fmt::format("the PDF is damaged, and was read as far as it could be ({:.200})", std::exchange(repair_, {})));
  }
  for (const std::string& loss : {output.image_loss, output.other_loss, lone.damage}) {
    if (loss.empty()) continue;
    drawn.warnings.push_back(fmt::format("some of the page may be missing ({:.200})", loss));
    break;
  }
  return drawn;
}

// Some programs hide their text by painting the scan over it. Whether it is hidden is seen by drawing the page without.
PdfText PdfFile::TextOf(int number) {
  LonePage lone = Isolate(number, 0);
  PdfText text;
  if (!lone.first_text) return text;
  if (lone.grid.is_scan && *lone.first_text <= lone.grid.largest) {
    const auto look = [](const LonePage& page) {
      return RunPoppler({"pdftoppm", "-gray", "-scale-to", "1500", "-"}, page.pdf, page.Pixels()).bytes;
    };
    if (LonePage without = Isolate(number, lone.grid.largest + 1); look(without) == look(lone)) {
      text.hidden_by = lone.grid.largest + 1;
      lone = std::move(without);
    }
  }
  text.visible = WordBoxes(RunPoppler({"pdftotext", "-bbox", "-", "-"}, lone.pdf, 0).bytes, lone.grid.asked);
  for (Box& box : text.visible)
    box = Turned(box, static_cast<int>(lone.grid.width), static_cast<int>(lone.grid.height), lone.turns_left);
  return text;
}

}  // namespace glyphd::reader
