#include "client/read/image/image_file.h"

#include <leptonica/allheaders.h>
#include <libexif/exif-data.h>
#include <png.h>
#include <tiffio.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>

#include "client/read/image/grey.h"
#include "client/read/refuse.h"
#include "client/read/text/text.h"

namespace glyphd {
namespace {

constexpr std::string_view kHowToConvert =
    "if other programs open it, convert it: `convert FILE page.png` (ImageMagick)";

// Leptonica reports only by printing. This keeps the thread's first error instead, and starts afresh at each call.
std::string& FreshImageError() {
  thread_local std::string error;
  static std::once_flag once;
  std::call_once(once, [] {
    TIFFSetErrorHandler(nullptr);
    TIFFSetWarningHandler(nullptr);
    // libtiff's decoders report damage and go on, and Leptonica takes what they give for a page.
    const auto note_damage = [](thandle_t /*file*/, const char* module, const char* format, std::va_list values) {
      if (!error.empty() || module == nullptr || std::strstr(module, "Decode") == nullptr) return;
      std::array<char, 200> message{};
      std::vsnprintf(message.data(), message.size(), format, values);
      error = message.data();
    };
    TIFFSetErrorHandlerExt(note_damage);
    leptSetStderrHandler([](const char* text) {
      const std::string_view message = text;  // "Error in function: cause\n"
      const std::size_t colon = message.find(": ");
      if (!error.empty() || !message.starts_with("Error") || colon == std::string_view::npos) return;
      error = message.substr(colon + 2, message.find('\n') - colon - 2);
    });
  });
  error.clear();
  return error;
}

int ImageFormat(std::string_view start) {
  std::array<l_uint8, 12> bytes{};
  std::memcpy(bytes.data(), start.data(), std::min(start.size(), bytes.size()));
  int format = IFF_UNKNOWN;
  findFileFormatBuffer(bytes.data(), &format);
  return format == IFF_SPIX || format == IFF_LPDF || format == IFF_PS ? IFF_UNKNOWN : format;
}

std::vector<ImagePage> ListTiffPages(const std::filesystem::path& path) {
  const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(TIFFOpen(path.c_str(), "rm"), TIFFClose);
  if (!tiff) RefuseInput("the TIFF file is damaged or cut short");
  std::vector<ImagePage> pages;
  while (true) {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t kind = 0;
    std::uint16_t samples = 1;
    std::uint16_t orientation = ORIENTATION_TOPLEFT;
    TIFFGetField(tiff.get(), TIFFTAG_SAMPLESPERPIXEL, &samples);
    TIFFGetField(tiff.get(), TIFFTAG_ORIENTATION, &orientation);
    TIFFGetField(tiff.get(), TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff.get(), TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff.get(), TIFFTAG_SUBFILETYPE, &kind);
    const bool last = TIFFLastDirectory(tiff.get()) != 0;
    if ((kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0 || (last && pages.empty())) {
      if (TIFFIsTiled(tiff.get()) != 0)
        RefuseInput("tiled TIFF is not read: convert it with `tiffcp -s FILE strips.tif`");
      // Leptonica applies the tag, but leaves a colour page with this one upside down.
      const bool upside_down = orientation == ORIENTATION_LEFTBOT && samples >= 3;
      pages.push_back({IFF_TIFF, width, height, TIFFCurrentDirOffset(tiff.get()),
                       upside_down ? ORIENTATION_BOTRIGHT : ORIENTATION_TOPLEFT});
    }
    if (last) return pages;
    if (TIFFReadDirectory(tiff.get()) == 0) {
      pages.push_back({.lost = true});
      return pages;
    }
  }
}

// Leptonica would decode the whole file to tell its size.
ImagePage BmpPage(std::string_view start) {
  constexpr std::size_t kSizeOffset = 18;
  std::array<std::int32_t, 2> size{};
  if (start.size() < kSizeOffset + sizeof(size)) RefuseInput("the BMP file is cut short");
  std::memcpy(size.data(), &start[kSizeOffset], sizeof(size));
  return {IFF_BMP, static_cast<std::uint64_t>(std::llabs(size[0])), static_cast<std::uint64_t>(std::llabs(size[1]))};
}

int ExifOrientation(const std::filesystem::path& path) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(exif_data_new_from_file(path.c_str()), exif_data_unref);
  const ExifEntry* entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < 2) return ORIENTATION_TOPLEFT;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

Image Upright(Image image, int orientation) {
  constexpr std::array kQuarterTurns{0, 0, 2, 2, 1, 1, 3, 3};
  constexpr std::array kMirrored{false, true, false, true, true, false, true, false};
  if (orientation <= ORIENTATION_TOPLEFT || orientation > ORIENTATION_LEFTBOT) return image;
  image = OwnImage(pixRotateOrth(image.get(), kQuarterTurns[orientation - 1]));
  if (kMirrored[orientation - 1]) pixFlipLR(image.get(), image.get());
  return image;
}

// Null for an opaque PNG. Leptonica takes a grey PNG with one transparent value for wholly transparent.
Image DecodeTransparentPng(const std::filesystem::path& path) {
  png_image png{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, void (*)(png_image*)> owner(&png, png_image_free);
  if (png_image_begin_read_from_file(&png, path.c_str()) == 0) RefuseInput("the PNG file is damaged: {}", png.message);
  if ((png.format & PNG_FORMAT_FLAG_ALPHA) == 0) return nullptr;
  png.format = PNG_FORMAT_ABGR;  // Leptonica's words, in little-endian memory
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  Image image = OwnImage(pixCreate(static_cast<int>(png.width), static_cast<int>(png.height), 32));
  pixSetSpp(image.get(), 4);
  if (png_image_finish_read(&png, nullptr, pixGetData(image.get()), 0, nullptr) == 0) {
    RefuseInput("the PNG file is damaged or cut short: {}", png.message);
  }
  return image;
}

}  // namespace

bool StartsAnImage(std::string_view start) { return ImageFormat(start) != IFF_UNKNOWN; }

std::vector<ImagePage> ListImagePages(const std::filesystem::path& path) {
  const std::string& error = FreshImageError();
  const std::string start = ReadFileStart(path, 32);
  const int format = ImageFormat(start);
  if (format == IFF_UNKNOWN) RefuseInput("is not an image in a known format");
  if (format == IFF_GIF) RefuseInput("GIF is not read: convert it with `convert FILE page.png` (ImageMagick)");
  if (format == IFF_TIFF) return ListTiffPages(path);
  if (format == IFF_BMP) return {BmpPage(start)};
  int width = 0;
  int height = 0;
  if (pixReadHeader(path.c_str(), nullptr, &width, &height, nullptr, nullptr, nullptr) != 0) {
    RefuseInput("the image's header cannot be read ({}); {}", error, kHowToConvert);
  }
  return {{.format = format,
           .width = static_cast<std::uint32_t>(width),
           .height = static_cast<std::uint32_t>(height),
           .orientation = format == IFF_JFIF_JPEG ? ExifOrientation(path) : ORIENTATION_TOPLEFT}};
}

Image DecodeImage(const std::filesystem::path& path, const ImagePage& page, std::uint64_t max_pixels) {
  if (page.lost) RefuseInput("the TIFF file is damaged or cut short from this page on");
  if (page.width * page.height > max_pixels) {
    RefuseInput("{} x {} pixels is past the limit of {}: scale the image down, or raise --max-pixels", page.width,
                page.height, max_pixels);
  }
  const std::string& error = FreshImageError();
  Image image = page.format == IFF_PNG ? DecodeTransparentPng(path) : nullptr;
  std::size_t offset = page.offset;
  if (!image) {
    image.reset(page.format == IFF_TIFF ? pixReadFromMultipageTiff(path.c_str(), &offset) : pixRead(path.c_str()));
  }
  // For some damage Leptonica reports an error and still returns what it had read.
  if (!image || !error.empty()) {
    RefuseInput("the image is damaged, or in a form that Leptonica cannot read{}; {}",
                error.empty() ? "" : " (" + error + ")", kHowToConvert);
  }
  return Upright(ToGrey(std::move(image)), page.orientation);
}

}  // namespace glyphd
