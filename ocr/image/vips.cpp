#include "ocr/image/vips.h"

#include <dlfcn.h>
#include <vips/vips.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>

#include "ocr/base/refuse.h"
#include "ocr/image/tiff.h"

// libvips and the hundred libraries under it take longer to load than a page takes to read. So it is not linked, but
// opened when the first image needs it, and its functions are called through this.
#define GLYPHD_VIPS(function) reinterpret_cast<decltype(&(function))>(dlsym(VipsLibrary(), #function))

namespace glyphd::reader {
namespace {

void* VipsLibrary() {
  static void* const library = dlopen("libvips.so.42", RTLD_LAZY);
  if (library == nullptr) RefuseInput("reading this image needs libvips: install the package libvips42");
  return library;
}

void StartVips() {
  const auto ignore = [](const gchar*, GLogLevelFlags, const gchar*, gpointer) {};
  GLYPHD_VIPS(g_log_set_handler)("VIPS", G_LOG_LEVEL_WARNING, ignore, nullptr);
  if (GLYPHD_VIPS(vips_init)("glyphd") != 0) RefuseInput("libvips does not start");
  GLYPHD_VIPS(vips_cache_set_max)(0);
}

struct VipsRelease {
  void operator()(void* object) const { GLYPHD_VIPS(g_object_unref)(object); }
};
template <typename Object>
using VipsOwned = std::unique_ptr<Object, VipsRelease>;

// A call failed, and libvips holds the reason.
struct VipsFailure {};

template <typename Object>
VipsOwned<Object> Checked(Object* object) {
  if (object == nullptr) throw VipsFailure();
  return VipsOwned<Object>(object);
}

template <typename... Arguments>
VipsOwned<VipsImage> CallVips(const char* operation, void* input, Arguments... arguments) {
  VipsImage* output = nullptr;
  if (GLYPHD_VIPS(vips_call)(operation, input, &output, arguments..., nullptr) != 0) throw VipsFailure();
  return Checked(output);
}

VipsOwned<VipsImage> OpenImage(std::string_view bytes, const char* loader) {
  if (std::string_view(loader) == kMagickLoader) {
    VipsImage* image = nullptr;
    GLYPHD_VIPS(vips_magickload_buffer)(const_cast<char*>(bytes.data()), bytes.size(), &image, nullptr);
    SilenceTiff();  // ImageMagick leaves handlers that point into the image
    return Checked(image);
  }
  const auto source = Checked(GLYPHD_VIPS(vips_source_new_from_memory)(bytes.data(), bytes.size()));
  return CallVips(loader, source.get(), "access", VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_WARNING);
}

template <typename Value>
std::vector<Value> ValuesOf(VipsImage& image) {
  constexpr int kRowsAtOnce = 128;
  const std::size_t row_values = static_cast<std::size_t>(image.Xsize) * image.Bands;
  std::vector<Value> values;
  values.reserve(row_values * image.Ysize);
  const auto region = Checked(GLYPHD_VIPS(vips_region_new)(&image));
  for (int top = 0; top < image.Ysize; top += kRowsAtOnce) {
    const VipsRect rows{0, top, image.Xsize, std::min(kRowsAtOnce, image.Ysize - top)};
    if (GLYPHD_VIPS(vips_region_prepare)(region.get(), &rows) != 0) throw VipsFailure();
    values.resize(row_values * (top + rows.height));
    for (std::ptrdiff_t y = 0; y < rows.height; ++y) {
      std::memcpy(&values[(top + y) * row_values], region->data + y * region->bpl, row_values * sizeof(Value));
    }
  }
  return values;
}

Samples SamplesOf(VipsOwned<VipsImage> image) {
  if (image->Type == VIPS_INTERPRETATION_LAB || image->Type == VIPS_INTERPRETATION_LABQ ||
      image->Type == VIPS_INTERPRETATION_LABS) {
    image = CallVips("colourspace", image.get(), VIPS_INTERPRETATION_sRGB);
  }
  Samples samples{image->Xsize, image->Ysize, image->Bands < 3 ? 1 : 3, image->Bands};
  if (image->Type == VIPS_INTERPRETATION_CMYK && image->Bands >= 4) samples.colours = 4;
  if (image->BandFmt == VIPS_FORMAT_UCHAR) {
    samples.bytes = ValuesOf<std::uint8_t>(*image);
  } else if (image->BandFmt == VIPS_FORMAT_USHORT) {
    SetBytes(samples, ValuesOf<std::uint16_t>(*image));
  } else {
    SetBytes(samples, ValuesOf<float>(*CallVips("cast", image.get(), VIPS_FORMAT_FLOAT)));
  }
  return samples;
}

LoadedImage LoadImage(std::string_view bytes, const char* loader, const SizeCheck& check) {
  constexpr double kMillimetresAnInch = 25.4;
  VipsOwned<VipsImage> image = OpenImage(bytes, loader);
  check(image->Xsize, image->Ysize);
  const auto has = [&](const char* name) { return GLYPHD_VIPS(vips_image_get_typeof)(image.get(), name) != 0; };
  LoadedImage loaded{.resolution = {image->Xres * kMillimetresAnInch, image->Yres * kMillimetresAnInch},
                     .orientation = GLYPHD_VIPS(vips_image_get_orientation)(image.get()),
                     .has_unit = has(VIPS_META_RESOLUTION_UNIT)};
  const void* profile = nullptr;
  std::size_t size = 0;
  if (has(VIPS_META_ICC_NAME) &&
      GLYPHD_VIPS(vips_image_get_blob)(image.get(), VIPS_META_ICC_NAME, &profile, &size) == 0) {
    loaded.profile.assign(static_cast<const char*>(profile), size);
  }
  loaded.samples = SamplesOf(std::move(image));
  return loaded;
}

}  // namespace

LoadedImage LoadWithVips(std::string_view bytes, const char* loader, const SizeCheck& check) {
  static std::once_flag started;
  std::call_once(started, StartVips);
  // All threads share one buffer of reasons, so an image that fails is loaded again alone, to learn its own.
  static std::shared_mutex reasons;
  try {
    const std::shared_lock lock(reasons);
    return LoadImage(bytes, loader, check);
  } catch (const VipsFailure&) {
    const std::lock_guard lock(reasons);
    GLYPHD_VIPS(vips_error_clear)();
    try {
      return LoadImage(bytes, loader, check);
    } catch (const VipsFailure&) {
      const std::string_view reason = GLYPHD_VIPS(vips_error_buffer)();
      RefuseInput("the image is damaged or cut short, or in a form that cannot be read ({:.200})",
                  reason.substr(0, reason.find('\n')));
    }
  }
}

}  // namespace glyphd::reader
