#include "ocr/image/tiff.h"

#include <tiffio.h>

#include <array>
#include <bit>
#include <cstdarg>
#include <cstdio>
#include <mutex>

#include "ocr/base/refuse.h"
#include "ocr/image/page_ranges.h"

namespace glyphd::reader {
namespace {

thread_local std::string tiff_damage;

// Reports from before the decoding starts are of oddities that do no harm, such as old-style codes.
void NoteTiffReport(thandle_t /*file*/, const char* module, const char* format, std::va_list values) {
  const std::string_view from = module == nullptr ? "" : module;
  const auto has = [&](std::string_view part) { return from.find(part) != std::string_view::npos; };
  const bool decoding = has("JPEGLib") || has("LibJpeg") || (has("Decode") && !has("PreDecode") && !has("Setup"));
  if (!decoding || !tiff_damage.empty()) return;
  std::array<char, 200> message{};
  std::vsnprintf(message.data(), message.size(), format, values);
  tiff_damage = message.data();
}

template <typename Value>
Value TagOf(TIFF* tiff, std::uint32_t tag, Value absent) {
  TIFFGetField(tiff, tag, &absent);
  return absent;
}

using OpenTiff = std::unique_ptr<TIFF, void (*)(TIFF*)>;

OpenTiff Open(const std::filesystem::path& path) {
  OpenTiff file(TIFFOpen(path.c_str(), "rm"), TIFFClose);
  if (!file) RefuseInput("the TIFF file is damaged or cut short");
  return file;
}

// libvips leaves odd depths, and planes within tiles, to ImageMagick.
ImagePage PageOf(TIFF* tiff) {
  const auto tag = [&](std::uint32_t name, std::uint16_t absent) { return TagOf(tiff, name, absent); };
  const int bits = tag(TIFFTAG_BITSPERSAMPLE, 1);
  const int bands = tag(TIFFTAG_SAMPLESPERPIXEL, 1);
  const bool tiled = TIFFIsTiled(tiff) != 0;
  if (tag(TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_YCBCR && tag(TIFFTAG_COMPRESSION, 0) != COMPRESSION_JPEG) {
    return {Decoder::kTiffYCbCr};
  }
  const bool floats = tag(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT) == SAMPLEFORMAT_IEEEFP;
  if (floats && bits == 64 && bands <= 4) return {Decoder::kTiffDoubles};
  const bool usual_depth = std::has_single_bit<unsigned>(bits) && (floats ? bits >= 32 : bits >= 8 || bands == 1);
  const bool tiled_planes = tiled && bands > 1 && tag(TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
  return {usual_depth && !tiled_planes ? Decoder::kTiff : Decoder::kMagick, bits == 1 && bands == 1 && !tiled};
}

Resolution ResolutionOf(TIFF* tiff) {
  const int unit = TagOf<std::uint16_t>(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  const double scale = unit == RESUNIT_CENTIMETER ? 2.54 : unit == RESUNIT_INCH ? 1 : 0;
  return {scale * TagOf(tiff, TIFFTAG_XRESOLUTION, 0.0F), scale * TagOf(tiff, TIFFTAG_YRESOLUTION, 0.0F)};
}

}  // namespace

std::vector<ImagePage> ListTiffPages(const std::filesystem::path& path) {
  WatchTiffDamage();
  const OpenTiff file = Open(path);
  TIFF* tiff = file.get();
  std::vector<ImagePage> pages;
  for (int directory = 0;; ++directory) {
    if (directory == kMostPages) RefuseInput("the TIFF file is past the limit of {} pages: split it", kMostPages);
    const bool last = TIFFLastDirectory(tiff) != 0;
    const bool is_page = (TagOf(tiff, TIFFTAG_SUBFILETYPE, 0U) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
    if (is_page || (last && pages.empty())) {
      pages.emplace_back(PageOf(tiff)).directory =
          TiffDirectory{directory,
                        TIFFCurrentDirOffset(tiff),
                        TagOf(tiff, TIFFTAG_IMAGEWIDTH, 0U),
                        TagOf(tiff, TIFFTAG_IMAGELENGTH, 0U),
                        ResolutionOf(tiff),
                        TagOf<std::uint16_t>(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT)};
    }
    if (!pages.empty()) pages.back().directory->end = directory + 1;
    if (last) return pages;
    if (TIFFReadDirectory(tiff) == 0) {
      pages.push_back({Decoder::kLost, false, TiffDirectory{.number = directory + 1, .end = directory + 2}});
      return pages;
    }
  }
}

void MakeOnlyPage(std::span<char> file, const TiffDirectory& directory) {
  const bool little_endian = file[0] == 'I';
  const bool big = file[2] + file[3] == TIFF_VERSION_BIG;
  const auto byte = [&](std::size_t at, std::size_t size, std::size_t place) -> char& {
    if (at > file.size() || size > file.size() - at) RefuseInput("the TIFF file is damaged or cut short");
    return file[at + (little_endian ? place : size - 1 - place)];
  };
  // The header ends with the first directory's offset. A directory is a count, that many entries, and the next offset.
  const std::size_t offset_bytes = big ? 8 : 4;
  const std::size_t count_bytes = big ? 8 : 2;
  std::size_t count = 0;
  for (std::size_t place = 0; place < 2; ++place)
    count |= std::size_t{static_cast<std::uint8_t>(byte(directory.offset, count_bytes, place))} << 8 * place;
  const std::size_t next = directory.offset + count_bytes + count * (big ? 20 : 12);
  for (std::size_t place = 0; place < offset_bytes; ++place) {
    byte(offset_bytes, offset_bytes, place) = static_cast<char>(directory.offset >> 8 * place);
    if (next + offset_bytes <= file.size()) byte(next, offset_bytes, place) = 0;
  }
}

Samples ReadTiffAsRgba(const std::filesystem::path& path, const TiffDirectory& directory) {
  const OpenTiff file = Open(path);
  Samples samples{static_cast<int>(directory.width), static_cast<int>(directory.height), 3, 4};
  samples.bytes.resize(std::size_t{4} * directory.width * directory.height);
  if (TIFFSetSubDirectory(file.get(), directory.offset) == 0 ||
      TIFFReadRGBAImageOriented(file.get(), directory.width, directory.height,
                                reinterpret_cast<std::uint32_t*>(samples.bytes.data()), directory.orientation,
                                1) == 0) {
    RefuseInput("the image is damaged or cut short, or in a form of YCbCr that cannot be read");
  }
  return samples;
}

Samples ReadTiffOfDoubles(const std::filesystem::path& path, const TiffDirectory& directory) {
  const OpenTiff file = Open(path);
  TIFFSetSubDirectory(file.get(), directory.offset);
  const int bands = TagOf<std::uint16_t>(file.get(), TIFFTAG_SAMPLESPERPIXEL, 1);
  std::vector<double> row(std::size_t{directory.width} * bands);
  std::vector<float> values;
  for (std::uint32_t y = 0; y < directory.height; ++y) {
    if (TIFFScanlineSize(file.get()) != 8 * std::ssize(row) || TIFFReadScanline(file.get(), row.data(), y) < 0) {
      RefuseInput("the image is damaged, or has 64-bit samples in tiles or planes, which cannot be read");
    }
    values.insert(values.end(), row.begin(), row.end());
  }
  Samples samples{static_cast<int>(directory.width), static_cast<int>(directory.height), bands < 3 ? 1 : 3, bands};
  SetBytes(samples, values);
  return samples;
}

const std::string& WatchTiffDamage() {
  static std::once_flag once;
  std::call_once(once, [] {
    SilenceTiff();
    TIFFSetErrorHandlerExt(NoteTiffReport);
    TIFFSetWarningHandlerExt(NoteTiffReport);
  });
  tiff_damage.clear();
  return tiff_damage;
}

void SilenceTiff() {
  TIFFSetErrorHandler(nullptr);
  TIFFSetWarningHandler(nullptr);
}

}  // namespace glyphd::reader
