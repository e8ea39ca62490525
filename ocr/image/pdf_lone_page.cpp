#include "ocr/image/pdf_lone_page.h"

#include <set>

#include "ocr/image/vips.h"

#include <qpdf/Pl_String.hh>

namespace glyphd::reader {
namespace {

std::string StoredBytes(PdfObject stream) {
  std::string bytes;
  Pl_String pipeline("image", nullptr, bytes);
  stream.pipeStreamData(&pipeline, 0, qpdf_dl_none);
  return bytes;
}

// Anything that is not known to leave the pixels as they are, such as /Decode or an annotation, rules it out.
bool ShowsPlainImage(QPDFPageObjectHelper& page, const PageContent& content) {
  const std::set<std::string> plain{"/BitsPerComponent", "/ColorSpace",  "/DecodeParms", "/Filter",
                                    "/Height",           "/Interpolate", "/Length",      "/Name",
                                    "/Subtype",          "/Type",        "/Width"};
  if (!content.only_places || content.images.size() != 1) return false;
  auto [image, matrix] = content.images[0];
  PdfObject annotations = KeyOf(page.getObjectHandle(), "/Annots");
  return image.isStream() && std::ranges::includes(plain, image.getDict().getKeys()) && matrix.a > 0 && matrix.d > 0 &&
         (annotations.isNull() || annotations.unparseResolved() == "[ ]");
}

void NoteImages(const PageContent& content, bool plain, LonePage& lone) {
  lone.grey = !content.draws;
  std::set<QPDFObjGen> seen;
  for (const auto& [image, matrix] : content.images) {
    PdfObject space = KeyOf(image, "/ColorSpace");
    const int colours = space.isNameAndEquals("/DeviceGray") ? 1 : space.isNameAndEquals("/DeviceRGB") ? 3 : 0;
    lone.grey &= colours == 1;
    lone.plain_bits = plain && colours == 1 && KeyOf(image, "/BitsPerComponent").unparseResolved() == "1";
    const auto width = static_cast<std::uint64_t>(PixelsOf(image, "/Width"));
    const auto height = static_cast<std::uint64_t>(PixelsOf(image, "/Height"));
    if (width * height > lone.image_width * lone.image_height) {
      lone.image_width = width;
      lone.image_height = height;
    }
    if (KeyOf(image, "/Filter").wrapInArray().unparseResolved() == "[ /DCTDecode ]" &&
        seen.insert(image.getObjGen()).second) {
      lone.jpegs.push_back(StoredBytes(image));
      if (plain && KeyOf(image, "/DecodeParms").isNull()) lone.plain_colours = colours;
    }
  }
}

// Poppler scrambles JPEG 2000 that holds its own transparency, as Pillow writes it, so it is given an image and a mask.
void UnpackTransparency(const PdfObject& image) {
  const Samples samples =
      LoadWithVips(StoredBytes(image), kJpeg2000Loader, [](std::uint64_t width, std::uint64_t height) {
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
  keys.replaceKey("/SMask", fill(PdfObject(image).getOwningQPDF()->newStream(), samples.colours, 1));
  keys.replaceKey("/OC", layer);
}

}  // namespace

LonePage IsolatePage(QPDF& document, int number, std::optional<std::size_t> hidden_by) {
  QPDFPageObjectHelper page(document.getAllPages().at(number));
  const PageContent content = SurveyPage(page);
  LonePage lone{{}, ChooseGrid(page, content), content.first_text};
  lone.turns_left = (QuarterTurnsOf(page) + 4 - lone.grid.turns) % 4;
  NoteImages(content, lone.grid.filled && ShowsPlainImage(page, content), lone);

  QPDF alone;
  alone.setSuppressWarnings(true);
  alone.emptyPDF();
  page.removeUnreferencedResources();  // Pages may share one list of all the file's images
  alone.addPage(page.getObjectHandle(), false);
  for (const char* key : {"/OCProperties", "/AcroForm"}) {  // Which layers show, and how fields look
    PdfObject shared = KeyOf(document.getRoot(), key);
    if (!shared.isDictionary()) continue;
    if (!shared.isIndirect()) shared = document.getRoot().replaceKeyAndGetNew(key, document.makeIndirectObject(shared));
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
  return lone;
}

}  // namespace glyphd::reader
