// A searchable PDF. The user's own PDF is kept and only given text; an image becomes a page.
#include <fmt/core.h>
#include <leptonica/allheaders.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <optional>

#include "ocr/base/parallel.h"
#include "ocr/formats/document.h"
#include "ocr/formats/pdf_font.h"
#include "ocr/formats/pdf_image.h"
#include "ocr/formats/pdf_join.h"
#include "ocr/formats/pdf_spool.h"
#include "ocr/formats/pdf_text.h"
#include "ocr/image/pdf_content.h"
#include "ocr/image/pdf_file.h"
#include "ocr/page/geometry.h"

#include <qpdf/Pl_OStream.hh>

namespace glyphd::reader {
namespace {

// For each orientation of EXIF: the matrix that makes an image upright within the unit square.
constexpr std::array kUprightMatrices{"1 0 0 1 0 0",   "-1 0 0 1 1 0", "-1 0 0 -1 1 1", "1 0 0 -1 0 1",
                                      "0 -1 -1 0 1 1", "0 -1 1 0 0 1", "0 1 1 0 0 0",   "0 1 -1 0 1 0"};

// The same for quarter turns, clockwise.
const char* MatrixOfTurns(int turns) { return kUprightMatrices[std::array{0, 5, 2, 7}[(turns % 4 + 4) % 4]]; }

// A page that is made from an image.
struct PdfSheet {
  std::optional<PdfScan> scan;  // None if it cannot be read
  double width = 595;           // In points
  double height = 842;
};

PdfSheet MakeSheet(const PageFile& file, const Page& page) {
  constexpr double kLeastTrueResolution = 30;
  constexpr Resolution kUsualResolution{300, 300};
  constexpr double kLongestSide = 14400;  // That viewers take
  OriginalPage original = file.ReadOriginal(page.number, [&](std::uint64_t width, std::uint64_t height) {
    if (page.width == 0 && width * height > kUsualMostPixels) RefuseInput("a page that was not read is too large");
  });
  Resolution resolution = original.upright.resolution;
  if (std::min(resolution.x, resolution.y) < kLeastTrueResolution) resolution = kUsualResolution;
  double width = 72 * pixGetWidth(original.upright.image.get()) / resolution.x;
  double height = 72 * pixGetHeight(original.upright.image.get()) / resolution.y;
  if (page.quarter_turns % 2 == 1) std::swap(width, height);
  const double scale = std::min(1.0, kLongestSide / std::max(width, height));
  return {EncodeForPdf(std::move(original)), scale * width, scale * height};
}

// The document that is being made. Its members run within WithQpdf.
class PdfBuilder {
 public:
  // The first input is the document itself, with all that it has besides pages.
  void AddPdf(const std::filesystem::path& path) {
    first_of_input_ = document_ ? document_->getAllPages().size() : 0;
    const std::shared_ptr<QPDF> input = OpenPdf(path, /*keep_open=*/!document_);
    if (document_) {
      AppendPdf(*document_, *input);
    } else {
      document_ = input;
    }
  }

  // `page` is of the last PDF that was added.
  void AddText(const Page& page, const PdfText& old) {
    QPDFPageObjectHelper target(document_->getAllPages().at(first_of_input_ + page.number));
    RemoveText(target, old.hidden_by);
    PutText(target, WithoutWordsAt(page, old.visible), QuarterTurnsOf(target) + page.quarter_turns);
  }

  void AddSheet(const PdfSheet& sheet, const Page& page) {
    if (!document_) {
      document_ = QPDF::create();
      document_->emptyPDF();
      document_->getTrailer().replaceKey("/Info", Object("<</Producer(glyphd " GLYPHD_VERSION ")>>"));
    }
    PdfObject keys =
        Object(fmt::format("<</Type/Page/MediaBox[0 0 {:.4f} {:.4f}]/Resources<<>>>>", sheet.width, sheet.height));
    document_->addPage(keys, false);
    if (!sheet.scan) return;
    least_version_ = "1.5";  // Which brought JPEG 2000
    PdfObject scan = Stream(sheet.scan->bytes, sheet.scan->dictionary);
    scan.setFilterOnWrite(false);
    if (!sheet.scan->profile.empty()) scan.getDict().replaceKey("/ColorSpace", SpaceOfProfile(*sheet.scan));
    keys.replaceKey("/Contents", Stream(fmt::format("q {:.4f} 0 0 {:.4f} 0 0 cm {} cm {} cm {} Do Q\n", sheet.width,
                                                    sheet.height, MatrixOfTurns(page.quarter_turns),
                                                    kUprightMatrices[std::clamp(sheet.scan->orientation, 1, 8) - 1],
                                                    AddXObject(keys.getKey("/Resources"), scan))));
    QPDFPageObjectHelper target(keys);
    PutText(target, page, 0);
  }

  void Write(std::ostream& out) {
    if (font_object_.isInitialized()) CompleteFont();
    Pl_OStream pipeline("output", out);
    QPDFWriter writer(*document_);
    writer.setOutputPipeline(&pipeline);
    writer.setDecodeLevel(qpdf_dl_none);
    writer.setMinimumPDFVersion(least_version_);
    writer.setDeterministicID(!document_->isEncrypted());
    writer.write();
  }

 private:
  PdfObject Object(const std::string& text) {
    return document_->makeIndirectObject(PdfObject::parse(document_.get(), text));
  }

  PdfObject Stream(std::string_view bytes, const std::string& keys = "<<>>") {
    PdfObject stream = document_->newStream();
    stream.replaceStreamData(spool_.Keep(bytes), PdfObject::newNull(), PdfObject::newNull());
    stream.replaceDict(PdfObject::parse(document_.get(), keys));
    return stream;
  }

  PdfObject SpaceOfProfile(const PdfScan& scan) {
    PdfObject& space = spaces_[std::hash<std::string>()(scan.profile)];
    if (!space.isInitialized())
      space =
          Object(fmt::format("[/ICCBased {}]", Stream(scan.profile, fmt::format("<</N {}>>", scan.colours)).unparse()));
    return space;
  }

  // The text is a form that is drawn first, so that nothing which the page's own content leaves behind can move it.
  // `turns` make the target's own coordinates upright.
  void PutText(QPDFPageObjectHelper& target, const Page& read, int turns) {
    if (read.regions.empty()) return;
    if (!font_object_.isInitialized())
      font_object_ = Object("<</Type/Font/Subtype/Type0/BaseFont/Blank/Encoding/Identity-H>>");
    const Page page = SpelledForSearch(Upright(read));
    const PdfObject form =
        Stream(TextLayerOf(page, font_),
               fmt::format("<</Type/XObject/Subtype/Form/BBox[0 0 {} {}]/Resources<</Font<</Blank {}>>>>>>", page.width,
                           page.height, font_object_.unparse()));
    PdfObject keys = target.getObjectHandle();
    if (!keys.getKey("/Resources").isDictionary()) keys.replaceKey("/Resources", PdfObject::newDictionary());
    const PdfObject::Rectangle box = ShownBox(target);
    target.addPageContents(
        Stream(fmt::format("q {:.4f} 0 0 {:.4f} {:.4f} {:.4f} cm {} cm {:.10f} 0 0 {:.10f} 0 0 cm {} Do Q\n",
                           box.urx - box.llx, box.ury - box.lly, box.llx, box.lly, MatrixOfTurns(-turns),
                           1.0 / page.width, 1.0 / page.height, AddXObject(keys.getKey("/Resources"), form))),
        /*first=*/true);
  }

  void CompleteFont() {
    const std::string file = BlankFont::TrueTypeFile();
    PdfObject descriptor = Object(fmt::format(
        "<</Type/FontDescriptor/FontName/Blank/Flags 5/FontBBox[0 {0} {1} {2}]/Descent {0}/Ascent {2}/CapHeight {2}"
        "/ItalicAngle 0/StemV 80/FontFile2 {3}>>",
        BlankFont::kDescent, BlankFont::kWidth, BlankFont::kAscent,
        Stream(file, fmt::format("<</Length1 {}>>", file.size())).unparse()));
    PdfObject glyphs =
        Object(fmt::format("<</Type/Font/Subtype/CIDFontType2/BaseFont/Blank/CIDSystemInfo<</Registry(Adobe)/"
                           "Ordering(Identity)/Supplement 0>>"
                           "/DW {}/FontDescriptor {}/CIDToGIDMap {}>>",
                           BlankFont::kWidth, descriptor.unparse(), Stream(font_.GlyphMap()).unparse()));
    font_object_.replaceKey("/DescendantFonts", PdfObject::newArray({glyphs}));
    font_object_.replaceKey("/ToUnicode", Stream(font_.UnicodeMap()));
  }

  Spool spool_;
  std::shared_ptr<QPDF> document_;
  std::size_t first_of_input_ = 0;  // Among the document's pages
  std::string least_version_ = "1.3";
  BlankFont font_;
  PdfObject font_object_;
  std::map<std::size_t, PdfObject> spaces_;  // By the hash of their profile
};

// Every page of each input gets its place, whether or not it was chosen or could be read.
class Pdf final : public Document {
 public:
  explicit Pdf(std::ostream& out)
      : out_(out), steps_(std::min(std::thread::hardware_concurrency(), kMostAtOnce), [this](const Step& step) {
          WithQpdf("the PDF", [&] { step(builder_); });
        }) {}

  void Add(const Page& page) override {
    if (page.source != source_ || page.number < next_) Open(page);
    PassOver(page.number);
    AddPage(page, page.error.empty());
  }

  void Finish() override {
    PassOver(file_ ? file_->Count() : 0);
    steps_.Finish();
    WithQpdf("the PDF", [&] { builder_.Write(out_); });
  }

 private:
  // Made on any thread, and taken in order.
  using Step = std::function<void(PdfBuilder&)>;

  static constexpr unsigned kMostAtOnce = 8;

  [[noreturn]] static void RefuseSource(const Page& page, std::string_view cause) {
    RefuseInput("cannot open {} again, to show it: {}", page.source, cause);
  }

  void Open(const Page& page) {
    PassOver(file_ ? file_->Count() : 0);
    source_ = page.source;
    next_ = 0;
    file_.reset();
    try {
      file_ = std::make_shared<PageFile>(source_, "", std::numeric_limits<std::uint64_t>::max());
    } catch (const Error& error) {
      if (page.error.empty()) RefuseSource(page, error.what());
    }
    if (file_ && file_->Pdf()) steps_.Add([path = source_] { return [path](PdfBuilder& to) { to.AddPdf(path); }; });
  }

  void PassOver(int end) {
    while (next_ < end) AddPage({.number = next_}, false);
  }

  void AddPage(const Page& page, bool was_read) {
    next_ = page.number + 1;
    if (was_read && page.number >= file_->Count()) RefuseSource(page, "it has lost pages");
    if (file_ && file_->Pdf() && !was_read) return;  // It stays as it is
    steps_.Add([file = file_, page, was_read]() -> Step {
      PdfSheet sheet;
      try {
        if (file && file->Pdf())
          return [page, old = file->Pdf()->TextOf(page.number)](PdfBuilder& to) { to.AddText(page, old); };
        if (file) sheet = MakeSheet(*file, page);
      } catch (const Error& error) {
        if (was_read) RefuseSource(page, error.what());
      }
      return [page, made = std::move(sheet)](PdfBuilder& to) { to.AddSheet(made, page); };
    });
  }

  std::ostream& out_;
  PdfBuilder builder_;
  std::string source_;
  std::shared_ptr<const PageFile> file_;  // Null if it cannot be opened
  int next_ = std::numeric_limits<int>::max();
  InOrder<Step> steps_;
};

}  // namespace

std::unique_ptr<Document> MakePdf(std::ostream& out, const Destination& /*to*/) { return std::make_unique<Pdf>(out); }

}  // namespace glyphd::reader
