#include "client/read/image/image_file.h"

#include <leptonica/allheaders.h>
#include <png.h>
#include <tiffio.h>

#include <array>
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
    TIFFGetField(tiff.get(), TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff.get(), TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff.get(), TIFFTAG_SUBFILETYPE, &kind);
    const bool last = TIFFLastDirectory(tiff.get()) != 0;
    if ((kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0 || (last && pages.empty())) {
      if (TIFFIsTiled(tiff.get()) != 0)
        RefuseInput("tiled TIFF is not read: convert it with `tiffcp -s FILE strips.tif`");
      pages.push_back({IFF_TIFF, width, height, TIFFCurrentDirOffset(tiff.get())});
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
  return {{format, static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)}};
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
    RefuseInput("the image is damaged, or in a form that Leptonica cannot read ({}); {}", error, kHowToConvert);
  }
  return ToGrey(std::move(image));
}

}  // namespace glyphd
