// qpdf opens the file once, and copies each page into a small file of its own, which Poppler turns into an image. So
// Poppler never sees the user's file or its name, and the cost of a page does not grow with their number.
#include "ocr/image/pdf_file.h"

#include <algorithm>
#include <cmath>

#include "ocr/base/refuse.h"
#include "ocr/image/pdf_content.h"

#include "ocr/image/qpdf.h"

namespace glyphd::reader {
namespace {

constexpr double kRenderResolution = 300;
constexpr double kFinestRenderResolution = 600;

// Runs `work`, and makes qpdf's errors ours.
template <typename Work>
auto WithQpdf(std::string_view what, Work work) try {
  return work();
} catch (const Error&) {
  throw;
} catch (const QPDFExc& error) {
  if (error.getErrorCode() == qpdf_e_password) {
    RefuseInput("the PDF is encrypted: open it with `qpdf --password=PASSWORD --decrypt FILE plain.pdf`");
  }
  RefuseInput("{} is damaged or cut short ({:.200})", what, error.getMessageDetail());
} catch (const std::exception& error) {
  RefuseInput("{} cannot be read ({:.200})", what, error.what());
}

// Takes all of them, and gives one. The first of several only says that the file is damaged.
std::string TakeWarnings(QPDF& document) {
  const std::vector<QPDFExc> warnings = document.getWarnings();
  return warnings.empty() ? "" : warnings[std::min<std::size_t>(1, warnings.size() - 1)].getMessageDetail();
}

QPDFObjectHandle PageOfImage(QPDF& document, const QPDFObjectHandle& image) {
  QPDFObjectHandle page = QPDFObjectHandle::parse("<</Type/Page/MediaBox[0 0 1 1]/Resources<</XObject<<>>>>>>");
  page.getKey("/Resources").getKey("/XObject").replaceKey("/Scan", document.copyForeignObject(image));
  page.replaceKey("/Contents", QPDFObjectHandle::newStream(&document, "/Scan Do"));
  return document.makeIndirectObject(page);
}

}  // namespace

bool StartsAPdf(std::string_view start) { return start.find("%PDF-") != std::string_view::npos; }

PdfFile::PdfFile(const std::filesystem::path& path) : document_(QPDF::create()) {
  WithQpdf("the PDF", [&] {
    document_->setSuppressWarnings(true);
    document_->processFile(path.c_str());
    QPDFObjectHandle stated = document_->getRoot().getKey("/Pages").getKey("/Count");
    pages_ = static_cast<int>(document_->getAllPages().size());
    if (stated.isInteger() && stated.getIntValue() > pages_) {
      RefuseInput("the PDF is damaged or cut short: only {} of its {} pages are there", pages_, stated.getIntValue());
    }
    document_->pushInheritedAttributesToPage();
    repair_ = TakeWarnings(*document_);
  });
  if (pages_ == 0) RefuseInput("the PDF has no pages{}", repair_.empty() ? "" : ": it is damaged or cut short");
}

PdfImage PdfFile::ImageOf(int number, Colour colour, const SizeCheck& check) {
  PdfImage image{MakeTemporaryFolder()};
  const std::filesystem::path& folder = *image.folder;
  image.file = folder / "page.pdf";
  std::vector<std::string> command = WithQpdf("the page", [&] { return Isolate(number, colour, check, image); });
  const bool scanned = command[0] == "pdfimages";
  command.insert(command.end(), {image.file, folder / "image"});
  if (const std::string error = RunPoppler(command, folder); !error.empty()) {
    if (scanned) RefuseInput("the page's image is damaged ({})", error);
    image.warnings.push_back(fmt::format("some of the page may be missing ({})", error));
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with("image")) continue;
    image.file = entry.path();
    return image;
  }
  RefuseInput("the page is damaged: {} made no image of it", command[0]);
}

std::vector<std::string> PdfFile::Isolate(int number, Colour colour, const SizeCheck& check, PdfImage& image) {
  const std::lock_guard lock(mutex_);
  document_->getWarnings();  // Those of a page that failed
  QPDFPageObjectHelper page(document_->getAllPages()[number]);
  const PageContent content = SurveyPage(page);
  QPDF alone;
  alone.setSuppressWarnings(true);
  alone.emptyPDF();
  std::vector<std::string> command;
  if (const std::optional<PlacedImage>& scan = content.scan) {
    check(std::max(scan->width, 0), std::max(scan->height, 0));
    image.resolution = scan->resolution;
    image.orientation = scan->orientation;
    alone.addPage(PageOfImage(alone, scan->image), false);
    command = {"pdfimages", "-j", "-jp2", "-tiff"};
  } else {
    // A page whose size is that of its scan in pixels is as fine as it gets at 72 pixels an inch.
    const bool oversized = content.scan_resolution > 0 && std::max(content.width, content.height) > 20;
    const double resolution =
        std::clamp(content.scan_resolution, oversized ? 1 : kRenderResolution, kFinestRenderResolution);
    const auto pixels = [&](double inches) {
      return static_cast<std::uint64_t>(std::clamp(inches * resolution, 1.0, 1e9));
    };
    check(pixels(content.width), pixels(content.height));
    image.resolution = {resolution, resolution};
    page.removeUnreferencedResources();  // Pages may share one list of all the file's images
    alone.addPage(page.getObjectHandle(), false);
    command = {"pdftoppm", "-r", fmt::format("{}", resolution), "-cropbox", "-singlefile"};
    if (colour == Colour::kToGrey) command.emplace_back("-gray");
  }
  QPDFWriter writer(alone, image.file.c_str());
  writer.setStreamDataMode(qpdf_s_preserve);
  writer.write();
  if (!repair_.empty()) {
    image.warnings.push_back(fmt::format("the PDF is damaged, and was read as far as it could be ({:.200})", repair_));
    repair_.clear();
  }
  if (const std::string damage = TakeWarnings(*document_); !damage.empty()) {
    image.warnings.push_back(fmt::format("some of the page may be missing ({:.200})", damage));
  }
  return command;
}

}  // namespace glyphd::reader
