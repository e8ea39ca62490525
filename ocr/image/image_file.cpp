#include "ocr/image/image_file.h"

#include <endian.h>
#include <leptonica/allheaders.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <string>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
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
    case Decoder::kJpeg:
      return "jpegload_source";
    case Decoder::kJpeg2000:
      return "jp2kload_source";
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

// One bit a pixel, and no chunk for transparency or orientation.
bool IsBilevelPng(const std::filesystem::path& path, std::string_view start) {
  constexpr std::size_t kDepthOffset = 24;
  if (start.size() <= kDepthOffset || start[kDepthOffset] != 1) return false;
  const std::string bytes = ReadFileStart(path, std::min(std::filesystem::file_size(path), kMaxTextFileBytes));
  return bytes.find("tRNS") == std::string::npos && bytes.find("eXIf") == std::string::npos;
}

// Zero if it states none.
double GammaOfPng(const std::filesystem::path& path) {
  const std::string start = ReadFileStart(path, 1024);
  const std::size_t chunk = start.find("\0\0\0\4gAMA"sv);
  std::uint32_t gamma = 0;
  if (chunk != std::string::npos) start.copy(reinterpret_cast<char*>(&gamma), sizeof(gamma), chunk + 8);
  return be32toh(gamma) / 1e5;
}

bool SwapsSides(int orientation) { return orientation >= 5 && orientation <= 8; }

// No image where Leptonica cannot read it.
DecodedImage DecodeBilevel(const std::filesystem::path& path, const ImagePage& page, Colour colour,
                           const SizeCheck& check) {
  static std::once_flag silenced;
  std::call_once(silenced, [] { setMsgSeverity(L_SEVERITY_NONE); });
  DecodedImage decoded;
  if (page.directory) {
    std::size_t offset = page.directory->offset;
    decoded.image.reset(pixReadFromMultipageTiff(path.c_str(), &offset));  // It applies the orientation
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
  LoadedImage loaded;
  if (page.decoder == Decoder::kTiffYCbCr) {
    loaded.samples = ReadTiffAsRgba(path, *tiff);
  } else if (page.decoder == Decoder::kTiffDoubles) {
    loaded.samples = ReadTiffOfDoubles(path, *tiff);
  } else {
    loaded = LoadWithVips(path, LoaderOf(page.decoder), tiff ? tiff->number : 0, check);
  }
  if (page.decoder == Decoder::kPng && loaded.samples.HasAlpha()) SetGamma(loaded.samples, GammaOfPng(path));
  return {Flatten(std::move(loaded.samples), colour), tiff ? tiff->resolution : loaded.resolution,
          tiff ? tiff->orientation : loaded.orientation};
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
