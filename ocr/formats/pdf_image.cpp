#include "ocr/formats/pdf_image.h"

#include <fmt/core.h>
#include <leptonica/allheaders.h>

#include <cmath>
#include <utility>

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

std::string PngOf(Pix& image) {
  constexpr int kQuickCompression = 3;
  pixSetZlibCompression(&image, kQuickCompression);
  if (pixGetDepth(&image) == 32) pixSetSpp(&image, 3);
  return FileOf(image, IFF_PNG);
}

// A PNG is a signature and then chunks: a length, a name, the data and a checksum.
std::string DeflatedRowsOf(Pix& image) {
  const std::string png = PngOf(image);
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

PdfScan EncodePixels(OriginalPage& page) {
  Pix& image = *page.upright.image;
  const int width = pixGetWidth(&image);
  const int height = pixGetHeight(&image);
  if (pixGetDepth(&image) == 1) {
    const std::string filter = fmt::format("/CCITTFaxDecode/DecodeParms<</K -1/Columns {}/Rows {}>>", width, height);
    return {ImageDictionary(width, height, 1, 1, filter), Group4Of(image)};
  }
  const int colours = pixGetDepth(&image) == 8 ? 1 : 3;
  const std::string filter =
      fmt::format("/FlateDecode/DecodeParms<</Predictor 15/Colors {}/Columns {}>>", colours, width);
  return {ImageDictionary(width, height, colours, 8, filter), DeflatedRowsOf(image), 1, colours};
}

PdfScan KeepBytes(OriginalPage& page) {
  int width = pixGetWidth(page.upright.image.get());
  int height = pixGetHeight(page.upright.image.get());
  if (SwapsSides(page.stored_orientation)) std::swap(width, height);
  const int colours = page.upright.plain_colours;
  const bool jpeg = page.stored.starts_with("\xFF\xD8");
  // A JP2 file names its own colours and depth; a bare stream of JPEG 2000 does not.
  return {jpeg || page.stored.starts_with('\xFF')
              ? ImageDictionary(width, height, colours, 8, jpeg ? "/DCTDecode" : "/JPXDecode")
              : fmt::format("<</Type/XObject/Subtype/Image/Width {}/Height {}/Filter/JPXDecode>>", width, height),
          std::move(page.stored), page.stored_orientation, colours};
}

}  // namespace

PdfScan EncodeForPdf(OriginalPage page) {
  constexpr std::size_t kSpaceOffset = 16;
  PdfScan scan = page.stored.empty() ? EncodePixels(page) : KeepBytes(page);
  const std::string& profile = page.upright.profile;
  if (profile.size() > kSpaceOffset && profile.compare(kSpaceOffset, 4, scan.colours == 1 ? "GRAY" : "RGB ") == 0)
    scan.profile = profile;
  return scan;
}

std::string EncodeAsPng(const DecodedImage& image, const char* comment) {
  pixSetResolution(image.image.get(), std::lround(image.resolution.x), std::lround(image.resolution.y));
  pixSetText(image.image.get(), comment);
  return PngOf(*image.image);
}

}  // namespace glyphd::reader
