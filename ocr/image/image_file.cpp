#include "ocr/image/image_file.h"

#include <leptonica/allheaders.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <string>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/image/jpeg.h"
#include "ocr/image/mapped_file.h"
#include "ocr/image/tiff.h"

namespace glyphd::reader {
namespace {

using std::string_view_literals::operator""sv;

struct ImageMark {
  std::size_t offset;
  std::string_view bytes;
  Decoder decoder;
};

constexpr std::array<ImageMark, 19> kImageMarks{{{0, "II*\0"sv, Decoder::kTiff},
                                                 {0, "MM\0*"sv, Decoder::kTiff},
                                                 {0, "II+\0"sv, Decoder::kTiff},
                                                 {0, "MM\0+"sv, Decoder::kTiff},
                                                 {0, "\x89PNG", Decoder::kPng},
                                                 {0, "\xFF\xD8", Decoder::kJpeg},
                                                 {4, "jP  \r\n", Decoder::kJpeg2000},
                                                 {0, "\xFF\x4F\xFF\x51", Decoder::kJpeg2000},
                                                 {8, "WEBP", Decoder::kWebp},
                                                 {0, "GIF87a", Decoder::kGif},
                                                 {0, "GIF89a", Decoder::kGif},
                                                 {0, "BM", Decoder::kMagick},
                                                 {0, "P1", Decoder::kMagick},
                                                 {0, "P2", Decoder::kPnm},
                                                 {0, "P3", Decoder::kPnm},
                                                 {0, "P4", Decoder::kPnm},
                                                 {0, "P5", Decoder::kPnm},
                                                 {0, "P6", Decoder::kPnm},
                                                 {0, "P7", Decoder::kMagick}}};

const ImageMark* MarkOf(std::string_view start) {
  const auto* mark = std::ranges::find_if(kImageMarks, [&](const ImageMark& each) {
    return start.size() > each.offset && start.substr(each.offset).starts_with(each.bytes);
  });
  return mark == kImageMarks.end() ? nullptr : mark;
}

const char* LoaderOf(Decoder decoder) {
  switch (decoder) {
    case Decoder::kTiff:
      return "tiffload_source";
    case Decoder::kPng:
      return "pngload_source";
    case Decoder::kJpeg2000:
      return kJpeg2000Loader;
    case Decoder::kWebp:
      return "webpload_source";
    case Decoder::kGif:
      return "gifload_source";
    case Decoder::kPnm:
      return "ppmload_source";
    default:
      return kMagickLoader;
  }
}

// Big-endian; 0 past the end.
std::uint32_t NumberAt(std::string_view bytes, std::size_t at, std::size_t size) {
  std::uint32_t number = 0;
  for (const char byte : bytes.substr(std::min(at, bytes.size()), size))
    number = number << 8U | static_cast<std::uint8_t>(byte);
  return number;
}

// Its data, or nothing. A PNG is a signature and then chunks: a length, a name, the data and a checksum.
std::string_view PngChunk(std::string_view png, std::string_view name) {
  for (std::size_t at = 8; at + 8 < png.size(); at += std::size_t{12} + NumberAt(png, at, 4)) {
    if (png.substr(at + 4, 4) == name) return png.substr(at + 8, NumberAt(png, at, 4));
  }
  return {};
}

// One bit a pixel, and no chunk for transparency or orientation.
bool IsBilevelPng(const std::filesystem::path& path, std::string_view start) {
  constexpr std::size_t kDepthOffset = 24;
  if (NumberAt(start, kDepthOffset, 1) != 1) return false;
  const MappedFile file(path);
  return PngChunk(file.View(), "tRNS").empty() && PngChunk(file.View(), "eXIf").empty();
}

// Only where the file gives a unit. libvips takes an aspect ratio for pixels a millimetre.
Resolution StatedResolution(std::string_view file, const ImagePage& page, const LoadedImage& loaded) {
  constexpr double kMetresAnInch = 0.0254;
  constexpr std::size_t kJp2HeaderBytes = 64 << 10;
  if (page.directory) return page.directory->resolution;
  if (page.decoder == Decoder::kPng)
    return NumberAt(PngChunk(file, "pHYs"), 8, 1) == 1 ? loaded.resolution : Resolution();
  if (page.decoder != Decoder::kJpeg2000)
    return loaded.has_unit || file.starts_with("BM") ? loaded.resolution : Resolution();
  // Of the capture or of the display: down and across as fractions, then their powers of ten, in pixels a metre.
  const std::size_t at = file.substr(0, kJp2HeaderBytes).find("\0\0\0\x12res"sv);
  const std::string_view box = at == std::string_view::npos ? "" : file.substr(at + 7);
  const auto along = [&](std::size_t side) {
    return kMetresAnInch * NumberAt(box, 1 + 4 * side, 2) / std::max(NumberAt(box, 3 + 4 * side, 2), 1U) *
           std::pow(10, static_cast<std::int8_t>(NumberAt(box, 9 + side, 1)));
  };
  return {along(1), along(0)};
}

// No image where Leptonica cannot read it.
DecodedImage DecodeBilevel(const std::filesystem::path& path, const ImagePage& page, Colour colour,
                           const SizeCheck& check) {
  static std::once_flag silenced;
  std::call_once(silenced, [] { setMsgSeverity(L_SEVERITY_NONE); });
  DecodedImage decoded;
  if (page.directory) {
    const MappedFile file(path);
    MakeOnlyPage(file.Bytes(), *page.directory);
    // It applies the orientation.
    decoded.image.reset(pixReadMemTiff(reinterpret_cast<const l_uint8*>(file.Bytes().data()), file.Bytes().size(), 0));
  } else if (int width = 0, height = 0;
             pixReadHeader(path.c_str(), nullptr, &width, &height, nullptr, nullptr, nullptr) == 0) {
    check(width, height);
    decoded.image.reset(pixRead(path.c_str()));
  }
  Pix* image = decoded.image.get();
  if (image == nullptr) return {};
  decoded.resolution = {static_cast<double>(pixGetXRes(image)), static_cast<double>(pixGetYRes(image))};
  if (page.directory) {
    const auto [x, y] = page.directory->resolution;
    decoded.resolution = SwapsSides(page.directory->orientation) ? Resolution{y, x} : Resolution{x, y};
  }
  if (pixGetColormap(image) != nullptr) decoded.image = OwnImage(pixRemoveColormap(image, REMOVE_CMAP_BASED_ON_SRC));
  if (pixGetDepth(decoded.image.get()) == 32 && colour == Colour::kToGrey) {
    decoded.image = OwnImage(
        pixConvertRGBToGray(decoded.image.get(), kRedWeight / 256.0F, kGreenWeight / 256.0F, kBlueWeight / 256.0F));
  }
  return decoded;
}

DecodedImage DecodeAnyForm(const std::filesystem::path& path, const ImagePage& page, Colour colour,
                           const SizeCheck& check) {
  const std::optional<TiffDirectory>& tiff = page.directory;
  const MappedFile file(path);
  LoadedImage loaded;
  if (page.decoder == Decoder::kTiffYCbCr) {
    loaded.samples = ReadTiffAsRgba(path, *tiff);
  } else if (page.decoder == Decoder::kTiffDoubles) {
    loaded.samples = ReadTiffOfDoubles(path, *tiff);
  } else if (page.decoder == Decoder::kJpeg) {
    loaded = LoadJpeg(file.View(), check);
  } else {
    if (tiff) MakeOnlyPage(file.Bytes(), *tiff);
    loaded = LoadWithVips(file.View(), LoaderOf(page.decoder), check);
  }
  Samples& samples = loaded.samples;
  if (page.decoder == Decoder::kPng && samples.HasAlpha())
    SetGamma(samples, NumberAt(PngChunk(file.View(), "gAMA"), 0, 4) / 1e5);
  const int plain_colours = samples.HasAlpha() || samples.colours == 4 ? 0 : samples.colours;
  return {Flatten(std::move(samples), colour), StatedResolution(file.View(), page, loaded),
          tiff ? tiff->orientation : loaded.orientation, plain_colours, std::move(loaded.profile)};
}

}  // namespace

void DecodedImage::TurnUpright() {
  constexpr std::array kQuarterTurns{0, 0, 2, 2, 1, 1, 3, 3};
  constexpr std::array kMirrored{false, true, false, true, true, false, true, false};
  if (orientation > 1 && orientation <= 8) {
    image = OwnImage(pixRotateOrth(image.get(), kQuarterTurns[orientation - 1]));
    if (kMirrored[orientation - 1]) pixFlipLR(image.get(), image.get());
  }
  if (SwapsSides(orientation)) std::swap(resolution.x, resolution.y);
  orientation = 1;
}

bool StartsAnImage(std::string_view start) { return MarkOf(start) != nullptr; }

std::vector<ImagePage> ListImagePages(const std::filesystem::path& path) {
  const std::string start = ReadFileStart(path, 32);
  const ImageMark* mark = MarkOf(start);
  if (mark == nullptr) RefuseInput("is not an image in a known format");
  if (mark->decoder == Decoder::kTiff) return ListTiffPages(path);
  return {{mark->decoder, mark->decoder == Decoder::kPng ? IsBilevelPng(path, start) : mark->bytes == "P4"}};
}

DecodedImage DecodeImage(const std::filesystem::path& path, const ImagePage& page, Colour colour,
                         const SizeCheck& check) {
  if (page.decoder == Decoder::kLost) RefuseInput("the TIFF file is damaged or cut short from this page on");
  if (page.directory) check(page.directory->width, page.directory->height);
  const std::string& damage = WatchTiffDamage();
  DecodedImage decoded = page.bilevel ? DecodeBilevel(path, page, colour, check) : DecodedImage();
  if (!decoded.image && damage.empty()) decoded = DecodeAnyForm(path, page, colour, check);
  if (!damage.empty()) RefuseInput("the image is damaged ({})", damage);
  // Decoders and editors put 72 or less where they do not know.
  if (decoded.resolution.x == decoded.resolution.y && decoded.resolution.x < 73) decoded.resolution = {};
  return decoded;
}

}  // namespace glyphd::reader
