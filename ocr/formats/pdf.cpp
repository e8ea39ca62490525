// A searchable PDF: each scan, under its text in a font that shows nothing.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <system_error>
#include <vector>

#include "ocr/base/quoting.h"
#include "ocr/base/text.h"
#include "ocr/formats/document.h"
#include "ocr/formats/page_images.h"
#include "ocr/formats/pdf_font.h"
#include "ocr/formats/pdf_image.h"
#include "ocr/image/qpdf.h"
#include "ocr/page/geometry.h"

namespace glyphd::reader {
namespace {

// For each orientation of EXIF: the matrix that makes an image upright within the unit square.
constexpr std::array kUprightMatrices{"1 0 0 1 0 0",   "-1 0 0 1 1 0", "-1 0 0 -1 1 1", "1 0 0 -1 0 1",
                                      "0 -1 -1 0 1 1", "0 -1 1 0 0 1", "0 1 1 0 0 0",   "0 1 -1 0 1 0"};
constexpr std::array kOrientationOfTurns{1, 6, 3, 8};

struct PdfSheet {
  Page page;  // Upright
  PdfScan scan;
  int quarter_turns;  // That the scan still needs, after its orientation
  double width;       // In points
  double height;
};

PdfSheet MakeSheet(const PageFile& file, const Page& page) {
  constexpr double kLeastTrueResolution = 30;
  constexpr Resolution kUsualResolution{300, 300};
  constexpr double kLongestSide = 14400;  // That viewers take
  OriginalPage original = file.ReadOriginal(page.number);
  Resolution resolution = original.upright.resolution;
  if (std::min(resolution.x, resolution.y) < kLeastTrueResolution) resolution = kUsualResolution;
  double width = 72 * page.width / resolution.x;
  double height = 72 * page.height / resolution.y;
  if (page.quarter_turns % 2 == 1) std::swap(width, height);
  const double scale = std::min(1.0, kLongestSide / std::max(width, height));
  return {Upright(page), EncodeForPdf(std::move(original)), page.quarter_turns, scale * width, scale * height};
}

// Poppler takes words for one line only if their baselines are within half the font's size, so a line that is a little
// askew is made nearly level. A steeper one stays as it is, or its words would be selected in the wrong place.
std::vector<double> WordBaselines(const Line& line, double size) {
  constexpr double kLevelRise = 0.4;
  constexpr double kMostLevelledRise = 1.2;
  std::vector<double> depths;
  depths.reserve(line.words.size());
  for (const Word& word : line.words) depths.push_back(BaselineAt(line, (word.box.left + word.box.right) / 2.0));
  const auto [highest, lowest] = std::ranges::minmax(depths);
  const double rise = (lowest - highest) / size;
  if (rise <= kLevelRise || rise > kMostLevelledRise) return depths;
  for (double& depth : depths) depth = std::lerp((highest + lowest) / 2, depth, kLevelRise / rise);
  return depths;
}

// Each word is stretched over its box, and the space after it over the gap.
void PutLine(std::string& content, const Line& line, int page_height, BlankFont& font) {
  constexpr double kSizeOfShortLetters = 0.48;
  const double size = std::max(line.text_size, 1.0F) / kSizeOfShortLetters;
  const auto put = [&](std::u32string_view text, int width) {
    const double natural = size * BlankFont::kWidth / 1000 * static_cast<double>(text.size());
    content += fmt::format("{:.2f} Tz{}Tj ", 100 * std::max(width, 1) / natural, font.Encode(text));
  };
  content += fmt::format("/Blank {:.1f} Tf\n", size);
  const std::vector<double> depths = WordBaselines(line, size);
  for (std::size_t at = 0; at < line.words.size(); ++at) {
    const Box& box = line.words[at].box;
    content += fmt::format("1 0 0 1 {} {:.0f} Tm ", box.left, page_height - depths[at]);
    put(DecodeUtf8(Printable(line.words[at].Text())), box.right - box.left);
    if (at + 1 < line.words.size()) put(U" ", line.words[at + 1].box.left - box.right);
    content += '\n';
  }
}

std::string ContentOf(const PdfSheet& sheet, BlankFont& font) {
  const Page& page = sheet.page;
  std::string content = fmt::format("q {:.4f} 0 0 {:.4f} 0 0 cm {} cm {} cm /Scan Do Q\n", sheet.width, sheet.height,
                                    kUprightMatrices[kOrientationOfTurns[sheet.quarter_turns] - 1],
                                    kUprightMatrices[std::clamp(sheet.scan.orientation, 1, 8) - 1]);
  content += fmt::format("q {:.6f} 0 0 {:.6f} 0 0 cm BT 3 Tr\n", sheet.width / page.width, sheet.height / page.height);
  for (const Region& region : page.regions) {
    for (const Line& line : region.lines) PutLine(content, line, page.height, font);
  }
  return content + "ET Q\n";
}

// qpdf writes a document only once it is whole, so until then the streams wait in a file that has no name.
class Spool {
 public:
  Spool() {
    std::error_code unknown;
    folder_ = std::filesystem::temp_directory_path(unknown);
    std::string name = folder_ / "glyphctl-XXXXXX";
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) Fail();
    unlink(name.c_str());
  }
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool() { close(descriptor_); }

  // What it gives hands the bytes to qpdf, for as long as the spool lasts.
  std::function<void(Pipeline*)> Keep(std::string_view bytes) {
    const off_t start = size_;
    for (std::string_view rest = bytes; !rest.empty();) {
      const ssize_t written = write(descriptor_, rest.data(), rest.size());
      if (written < 0) Fail();
      rest.remove_prefix(written);
      size_ += written;
    }
    return [this, start, length = bytes.size()](Pipeline* to) {
      std::string kept(length, '\0');
      if (pread(descriptor_, kept.data(), length, start) != std::ssize(kept)) Fail();
      to->writeString(kept);
      to->finish();
    };
  }

 private:
  [[noreturn]] void Fail() const {
    throw Error(ErrorKind::kStorage, fmt::format("cannot keep the PDF's pages in {}: {}; set TMPDIR to another folder",
                                                 folder_.string(), std::generic_category().message(errno)));
  }

  std::filesystem::path folder_;
  int descriptor_ = -1;
  off_t size_ = 0;
};

class StreamPipeline final : public Pipeline {
 public:
  explicit StreamPipeline(std::ostream& out) : Pipeline("output", nullptr), out_(out) {}

  void write(const unsigned char* bytes, std::size_t size) override {
    out_.write(reinterpret_cast<const char*>(bytes), static_cast<std::streamsize>(size));
  }
  void finish() override {}

 private:
  std::ostream& out_;
};

class Pdf final : public Document {
 public:
  explicit Pdf(std::ostream& out) : out_(out), sheets_(MakeSheet, [this](const PdfSheet& sheet) { AddSheet(sheet); }) {
    document_.emptyPDF();
    font_object_ = document_.makeIndirectObject(
        QPDFObjectHandle::parse("<</Type/Font/Subtype/Type0/BaseFont/Blank/Encoding/Identity-H>>"));
  }

  void Add(const Page& page) override { sheets_.Add(page); }

  void Finish() override {
    sheets_.Finish();
    CompleteFont();
    document_.getTrailer().replaceKey("/Info", Object("<</Producer(glyphd " GLYPHD_VERSION ")>>"));
    StreamPipeline pipeline(out_);
    QPDFWriter writer(document_);
    writer.setOutputPipeline(&pipeline);
    writer.setDeterministicID(true);
    writer.write();
  }

 private:
  QPDFObjectHandle Object(const std::string& text) {
    return document_.makeIndirectObject(QPDFObjectHandle::parse(&document_, text));
  }

  QPDFObjectHandle Stream(std::string_view bytes) {
    QPDFObjectHandle stream = document_.newStream();
    stream.replaceStreamData(spool_.Keep(bytes), QPDFObjectHandle::newNull(), QPDFObjectHandle::newNull());
    return stream;
  }

  void AddSheet(const PdfSheet& sheet) {
    QPDFObjectHandle scan = Stream(sheet.scan.bytes);
    scan.replaceDict(QPDFObjectHandle::parse(sheet.scan.dictionary));
    scan.setFilterOnWrite(false);
    document_.addPage(Object(fmt::format("<</Type/Page/MediaBox[0 0 {:.4f} {:.4f}]/Contents "
                                         "{}/Resources<</XObject<</Scan {}>>/Font<</Blank {}>>>>>>",
                                         sheet.width, sheet.height, Stream(ContentOf(sheet, font_)).unparse(),
                                         scan.unparse(), font_object_.unparse())),
                      false);
  }

  void CompleteFont() {
    const std::string file = BlankFont::TrueTypeFile();
    QPDFObjectHandle program = Stream(file);
    program.getDict().replaceKey("/Length1", QPDFObjectHandle::newInteger(std::ssize(file)));
    QPDFObjectHandle descriptor = Object(fmt::format(
        "<</Type/FontDescriptor/FontName/Blank/Flags 5/FontBBox[0 {0} {1} {2}]/Descent {0}/Ascent {2}/CapHeight {2}"
        "/ItalicAngle 0/StemV 80/FontFile2 {3}>>",
        BlankFont::kDescent, BlankFont::kWidth, BlankFont::kAscent, program.unparse()));
    QPDFObjectHandle glyphs =
        Object(fmt::format("<</Type/Font/Subtype/CIDFontType2/BaseFont/Blank/CIDSystemInfo<</Registry(Adobe)/"
                           "Ordering(Identity)/Supplement 0>>"
                           "/DW {}/FontDescriptor {}/CIDToGIDMap {}>>",
                           BlankFont::kWidth, descriptor.unparse(), Stream(font_.GlyphMap()).unparse()));
    font_object_.replaceKey("/DescendantFonts", QPDFObjectHandle::newArray({glyphs}));
    font_object_.replaceKey("/ToUnicode", Stream(font_.UnicodeMap()));
  }

  std::ostream& out_;
  Spool spool_;
  QPDF document_;
  BlankFont font_;
  QPDFObjectHandle font_object_;
  PageImages<PdfSheet> sheets_;
};

}  // namespace

std::unique_ptr<Document> MakePdf(std::ostream& out, const Destination& /*to*/) { return std::make_unique<Pdf>(out); }

}  // namespace glyphd::reader
