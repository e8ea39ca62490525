#include "ocr/formats/pdf_image.h"

#include <fmt/core.h>
#include <leptonica/allheaders.h>

#include <boost/endian/conversion.hpp>

#include "glyphd/error.h"

namespace glyphd::reader {
namespace {

std::string FileOf(Pix& image, int format) {
  l_uint8* bytes = nullptr;
  std::size_t size = 0;
  const bool failed = pixWriteMem(&bytes, &size, &image, format) != 0;
  const std::unique_ptr<l_uint8, decltype(&lept_free)> owner(bytes, lept_free);
  if (failed) throw Error(ErrorKind::kLimit, "there is not enough memory to compress the image");
  return {bytes, bytes + size};
}

// Leptonica writes one strip, between the file's header and its directory.
std::string Group4Of(Pix& image) {
  constexpr std::size_t kHeaderBytes = 8;
  const std::string tiff = FileOf(image, IFF_TIFF_G4);
  const auto* offset = reinterpret_cast<const unsigned char*>(&tiff[4]);
  const std::size_t directory =
      tiff[0] == 'I' ? boost::endian::load_little_u32(offset) : boost::endian::load_big_u32(offset);
  return tiff.substr(kHeaderBytes, directory - kHeaderBytes);
}

// A PNG is a signature and then chunks: a length, a name, the data and a checksum.
std::string DeflatedRowsOf(Pix& image) {
  constexpr int kQuickCompression = 3;
  pixSetZlibCompression(&image, kQuickCompression);
  const std::string png = FileOf(image, IFF_PNG);
  std::string rows;
  for (std::size_t at = 8, length = 0; at < png.size(); at += length + 12) {
    length = boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(&png[at]));
    if (png.compare(at + 4, 4, "IDAT") == 0) rows.append(png, at + 8, length);
  }
  return rows;
}

std::string ImageDictionary(int width, int height, int colours, int bits, std::string_view filter) {
  return fmt::format(
      "<</Type/XObject/Subtype/Image/Width {}/Height {}/ColorSpace/Device{}/BitsPerComponent {}/Filter{}>>", width,
      height, colours == 1 ? "Gray" : "RGB", bits, filter);
}

}  // namespace

PdfScan EncodeForPdf(OriginalPage page) {
  int width = 0;
  int height = 0;
  int colours = 0;
  if (const auto* jpeg = reinterpret_cast<const l_uint8*>(page.jpeg.data());
      !page.jpeg.empty() &&
      readHeaderMemJpeg(jpeg, page.jpeg.size(), &width, &height, &colours, nullptr, nullptr) == 0) {
    return {ImageDictionary(width, height, colours, 8, "/DCTDecode"), std::move(page.jpeg), page.jpeg_orientation};
  }
  Pix& image = *page.upright.image;
  width = pixGetWidth(&image);
  height = pixGetHeight(&image);
  if (pixGetDepth(&image) == 1) {
    const std::string filter = fmt::format("/CCITTFaxDecode/DecodeParms<</K -1/Columns {}/Rows {}>>", width, height);
    return {ImageDictionary(width, height, 1, 1, filter), Group4Of(image)};
  }
  colours = pixGetDepth(&image) == 8 ? 1 : 3;
  pixSetSpp(&image, colours);
  const std::string filter =
      fmt::format("/FlateDecode/DecodeParms<</Predictor 15/Colors {}/Columns {}>>", colours, width);
  return {ImageDictionary(width, height, colours, 8, filter), DeflatedRowsOf(image)};
}

}  // namespace glyphd::reader
