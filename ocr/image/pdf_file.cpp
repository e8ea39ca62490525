// qpdf opens the file once, and copies each page into a small file of its own, which Poppler draws. So Poppler never
// sees the user's file or its name, and the cost of a page does not grow with their number.
#include "ocr/image/pdf_file.h"

#include <leptonica/allheaders.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <set>
#include <tuple>
#include <utility>

#include "ocr/base/temporary.h"
#include "ocr/image/jpeg.h"
#include "ocr/image/page_ranges.h"
#include "ocr/image/pdf_grid.h"
#include "ocr/image/poppler.h"
#include "ocr/page/geometry.h"

#include <qpdf/ClosedFileInputSource.hh>
#include <qpdf/Pl_String.hh>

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

// Anything that is not known to leave the bits as they are, such as /Decode or an annotation, rules it out.
bool ShowsPlainBits(QPDFPageObjectHelper& page, const PageContent& content) {
  const std::set<std::string> plain{"/BitsPerComponent", "/ColorSpace",  "/DecodeParms", "/Filter",
                                    "/Height",           "/Interpolate", "/Length",      "/Name",
                                    "/Subtype",          "/Type",        "/Width"};
  if (!content.only_places || content.images.size() != 1) return false;
  auto [image, matrix] = content.images[0];
  PdfObject annotations = KeyOf(page.getObjectHandle(), "/Annots");
  return image.isStream() && std::ranges::includes(plain, image.getDict().getKeys()) && matrix.a > 0 && matrix.d > 0 &&
         (annotations.isNull() || annotations.unparseResolved() == "[ ]") &&
         KeyOf(image, "/ColorSpace").isNameAndEquals("/DeviceGray") &&
         KeyOf(image, "/BitsPerComponent").unparseResolved() == "1";
}

// Six times as fast as drawing the page. Null if anything is amiss, and then the renderer has its say.
// pdfimages writes only to a file, so the name that it will choose is made a link to its standard output.
Image TakeOutBits(std::string_view pdf, const PdfGrid& grid) try {
  std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path() / "glyphd-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) return nullptr;
  const TemporaryPath folder(name);
  const TemporaryPath link(name + "/image-000.pbm");
  std::filesystem::create_symlink("/dev/stdout", link.Path());
  const PopplerOutput output = RunPoppler({"pdfimages", "-", name + "/image"}, pdf, grid.width * grid.height);
  const bool sound = output.image_loss.empty() && output.other_loss.empty() &&
                     output.bytes.starts_with(fmt::format("P4\n{} {}\n", grid.width, grid.height));
  return Image(sound ? pixReadMemPnm(reinterpret_cast<const l_uint8*>(output.bytes.data()), output.bytes.size())
                     : nullptr);
} catch (const std::exception&) {
  return nullptr;
}

// Poppler scrambles JPEG 2000 that holds its own transparency, as Pillow writes it, so it is given an image and a mask.
void UnpackTransparency(PdfObject image) {
  std::string bytes;
  Pl_String pipeline("JPEG 2000", nullptr, bytes);
  image.pipeStreamData(&pipeline, 0, qpdf_dl_none);
  const Samples samples =
      LoadWithVips(bytes, kJpeg2000Loader, [](std::uint64_t width, std::uint64_t height) {
        if (width * height > kUsualMostPixels)
          RefuseInput("an image with transparency is past the limit of {} pixels", kUsualMostPixels);
      }).samples;
  const auto fill = [&](PdfObject stream, int first, int count) {
    std::string values;
    for (auto pixel = samples.bytes.begin(); pixel != samples.bytes.end(); pixel += samples.bands)
      values.append(pixel + first, pixel + first + count);
    stream.replaceDict(PdfObject::parse(fmt::format(
        "<</Subtype/Image/Width {}/Height {}/BitsPerComponent 8/ColorSpace/Device{}>>", samples.width, samples.height,
        count == 1   ? "Gray"
        : count == 3 ? "RGB"
                     : "CMYK")));
    stream.replaceStreamData(values, PdfObject::newNull(), PdfObject::newNull());
    return stream;
  };
  if (!samples.HasAlpha()) return;
  const PdfObject layer = KeyOf(image, "/OC");
  PdfObject keys = fill(image, 0, samples.colours).getDict();
  keys.replaceKey("/SMask", fill(image.getOwningQPDF()->newStream(), samples.colours, 1));
  keys.replaceKey("/OC", layer);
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

struct PdfFile::LonePage {
  std::string pdf;
  PdfGrid grid;
  std::optional<std::size_t> first_text;
  int turns_left = 0;             // Clockwise, from the grid to the page as it is shown
  bool grey = false;              // It has no colour, but for its annotations
  bool plain_bits = false;        // It shows one black and white image, as that is stored, and nothing else
  std::uint64_t image_width = 0;  // Of the largest
  std::uint64_t image_height = 0;
  std::vector<std::string> jpegs;
  std::string damage;

  [[nodiscard]] std::uint64_t Pixels() const { return std::max(grid.width * grid.height, image_width * image_height); }
};

PdfFile::PdfFile(const std::filesystem::path& path)
    : document_(OpenPdf(path)),
      repair_(TakeWarnings(*document_)),
      pages_(static_cast<int>(document_->getAllPages().size())) {}

PdfFile::LonePage PdfFile::Isolate(int number, std::optional<std::size_t> hidden_by) {
  const std::lock_guard lock(mutex_);
  return WithQpdf("the page", [&] {
    document_->getWarnings();  // Those of a page that failed
    QPDFPageObjectHelper page(document_->getAllPages().at(number));
    const PageContent content = SurveyPage(page);
    LonePage lone{{}, ChooseGrid(page, content), content.first_text};
    lone.turns_left = (QuarterTurnsOf(page) + 4 - lone.grid.turns) % 4;
    lone.grey = !content.draws;
    lone.plain_bits = lone.grid.filled && ShowsPlainBits(page, content);
    std::set<QPDFObjGen> seen;
    for (const PlacedImage& placed : content.images) {
      PdfObject image = placed.image;
      lone.grey &= KeyOf(image, "/ColorSpace").isNameAndEquals("/DeviceGray");
      const auto width = static_cast<std::uint64_t>(PixelsOf(image, "/Width"));
      const auto height = static_cast<std::uint64_t>(PixelsOf(image, "/Height"));
      if (width * height > lone.image_width * lone.image_height)
        std::tie(lone.image_width, lone.image_height) = std::pair(width, height);
      if (KeyOf(image, "/Filter").wrapInArray().unparseResolved() == "[ /DCTDecode ]" &&
          seen.insert(image.getObjGen()).second) {
        Pl_String bytes("JPEG", nullptr, lone.jpegs.emplace_back());
        image.pipeStreamData(&bytes, 0, qpdf_dl_none);
      }
    }

    QPDF alone;
    alone.setSuppressWarnings(true);
    alone.emptyPDF();
    page.removeUnreferencedResources();  // Pages may share one list of all the file's images
    alone.addPage(page.getObjectHandle(), false);
    for (const char* key : {"/OCProperties", "/AcroForm"}) {  // Which layers show, and how fields look
      PdfObject shared = KeyOf(document_->getRoot(), key);
      if (!shared.isDictionary()) continue;
      if (!shared.isIndirect())
        shared = document_->getRoot().replaceKeyAndGetNew(key, document_->makeIndirectObject(shared));
      alone.getRoot().replaceKey(key, alone.copyForeignObject(shared));
    }
    QPDFPageObjectHelper copy(alone.getAllPages()[0]);
    copy.getObjectHandle().replaceKey("/MediaBox", PdfObject::newArray(lone.grid.box));
    copy.getObjectHandle().removeKey("/CropBox");
    copy.getObjectHandle().replaceKey("/Rotate", PdfObject::newInteger(90 * lone.grid.turns));
    for (const PlacedImage& placed : content.images) {
      if (!placed.image.isIndirect()) continue;
      const PdfObject image = alone.copyForeignObject(placed.image);
      if (PdfObject kind = KeyOf(image, "/SMaskInData"); kind.isInteger() && kind.getIntValue() > 0)
        UnpackTransparency(image);
    }
    if (hidden_by) RemoveText(copy, *hidden_by);
    Pl_String bytes("page", nullptr, lone.pdf);
    QPDFWriter writer(alone);
    writer.setOutputPipeline(&bytes);
    writer.setStreamDataMode(qpdf_s_preserve);
    writer.write();
    lone.damage = TakeWarnings(*document_);
    return lone;
  });
}

DrawnPage PdfFile::Draw(int number, Colour colour, const SizeCheck& check) {
  const LonePage lone = Isolate(number);
  const PdfGrid& grid = lone.grid;
  check(lone.image_width, lone.image_height);
  check(grid.width, grid.height);
  DrawnPage drawn{{lone.plain_bits ? TakeOutBits(lone.pdf, grid) : nullptr, grid.resolution}};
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
