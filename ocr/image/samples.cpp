#include "ocr/image/samples.h"

#include <leptonica/allheaders.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace glyphd::reader {
namespace {

using Rgb = std::array<unsigned, 3>;

Rgb ColourOf(const std::uint8_t* pixel, int colours) {
  if (colours == 1) return {pixel[0], pixel[0], pixel[0]};
  if (colours == 3) return {pixel[0], pixel[1], pixel[2]};
  const auto left_by = [&](unsigned ink) { return (255 - ink) * (255U - pixel[3]) / 255; };
  return {left_by(pixel[0]), left_by(pixel[1]), left_by(pixel[2])};
}

unsigned Luminance(const Rgb& rgb) {
  return (kRedWeight * rgb[0] + kGreenWeight * rgb[1] + kBlueWeight * rgb[2] + 128) >> 8U;
}

// Most colour scans come this way. Leptonica keeps four pixels in a word, the first in the highest byte.
Image GreyOfRgb(const Samples& samples) {
  Image image = OwnImage(pixCreate(samples.width, samples.height, 8));
  const std::ptrdiff_t width = samples.width;
  const auto grey = [](const std::uint8_t* pixel) { return Luminance({pixel[0], pixel[1], pixel[2]}); };
  for (std::ptrdiff_t y = 0; y < samples.height; ++y) {
    l_uint32* row = pixGetData(image.get()) + y * pixGetWpl(image.get());
    const std::uint8_t* from = samples.bytes.data() + 3 * y * width;
    for (std::ptrdiff_t word = 0; word < width / 4; ++word, from += 12) {
      row[word] = grey(from) << 24U | grey(from + 3) << 16U | grey(from + 6) << 8U | grey(from + 9);
    }
    for (std::ptrdiff_t x = width / 4 * 4; x < width; ++x, from += 3) SET_DATA_BYTE(row, x, grey(from));
  }
  return image;
}

// The shade of the dark outline around lighter letters, if that is what shows; or else -1.
int OutlineShade(const Samples& samples) {
  std::array<std::int64_t, 256> shown{};
  std::int64_t edges = 0;
  std::int64_t edge_shades = 0;
  bool was_clear = false;
  for (std::size_t at = 0; at < samples.bytes.size(); at += samples.bands) {
    const bool clear = samples.bytes[at + samples.colours] < 128;
    const unsigned shade = clear ? 0 : Luminance(ColourOf(&samples.bytes[at], samples.colours));
    shown[shade] += clear ? 0 : 1;
    if (std::exchange(was_clear, clear) && !clear) {
      ++edges;
      edge_shades += shade;
    }
  }
  const std::int64_t all = std::reduce(shown.begin(), shown.end());
  if (edges < 100 || edges < all / 100 || edge_shades > 100 * edges) return -1;
  const auto shade = static_cast<int>(edge_shades / edges);
  return std::reduce(shown.begin() + shade + 60, shown.end()) > all / 10 ? shade : -1;
}

// What lies behind a transparent pixel: white, unless the letters are light and would vanish on it. Negative for an
// image without alpha, or whose extra band is all zeros and so only padding.
int Backdrop(const Samples& samples) {
  if (!samples.HasAlpha()) return -1;
  unsigned most_alpha = 0;
  for (std::size_t at = 0; at < samples.bytes.size(); at += samples.bands) {
    const unsigned alpha = samples.bytes[at + samples.colours];
    if (alpha >= 128 && Luminance(ColourOf(&samples.bytes[at], samples.colours)) < 160) {
      const int outline = OutlineShade(samples);
      return outline < 0 ? 255 : outline;
    }
    most_alpha = std::max(most_alpha, alpha);
  }
  if (most_alpha == 0) return -1;
  return most_alpha >= 128 ? 0 : 255;
}

// How many bits count in samples that span `range`. Fractions have none.
int BitsOf(double range) {
  if (range < 2) return 0;
  const int bits = std::ilogb(std::min(range, 0x1p32 - 1)) + 1;
  return bits == 15 ? 16 : std::max(bits, 8);
}

template <typename Value>
void ScaleToBytes(Samples& samples, std::span<const Value> values) {
  samples.bytes.resize(values.size());
  for (const auto& [first, end] : {std::pair(0, samples.colours), std::pair(samples.colours, samples.bands)}) {
    Value low = 0;
    Value high = 0;
    for (std::size_t pixel = 0; pixel < values.size(); pixel += samples.bands) {
      for (std::size_t at = pixel + first; at < pixel + end; ++at) {
        low = std::min(low, values[at]);
        high = std::max(high, values[at]);
      }
    }
    const auto scale = static_cast<float>(std::ldexp(256, -BitsOf(static_cast<double>(high) - low)));
    for (std::size_t pixel = 0; pixel < values.size(); pixel += samples.bands) {
      for (std::size_t at = pixel + first; at < pixel + end; ++at) {
        const float scaled = static_cast<float>(values[at] - low) * scale;
        samples.bytes[at] = scaled < 255 ? static_cast<std::uint8_t>(scaled) : 255;  // Not a number is white too
      }
    }
  }
}

}  // namespace

Image Flatten(Samples samples, Colour colour) {
  if (samples.bands == 1) return ToImage({samples.width, samples.height, std::move(samples.bytes)});
  if (samples.bands == 3 && samples.colours == 3 && colour == Colour::kToGrey) return GreyOfRgb(samples);
  const int backdrop = Backdrop(samples);
  const bool grey = colour == Colour::kToGrey || samples.colours == 1;
  Image image = OwnImage(pixCreate(samples.width, samples.height, grey ? 8 : 32));
  const int colours = samples.colours;
  const int bands = samples.bands;
  const std::uint8_t* pixel = samples.bytes.data();
  const auto shown = [&](unsigned shade) {
    return backdrop < 0 ? shade : (shade * pixel[colours] + backdrop * (255U - pixel[colours]) + 127) / 255;
  };
  for (std::ptrdiff_t y = 0; y < samples.height; ++y) {
    l_uint32* row = pixGetData(image.get()) + y * pixGetWpl(image.get());
    for (int x = 0, width = samples.width; x < width; ++x, pixel += bands) {
      const Rgb rgb = ColourOf(pixel, colours);
      if (grey) {
        SET_DATA_BYTE(row, x, shown(Luminance(rgb)));
      } else {
        row[x] = shown(rgb[0]) << 24U | shown(rgb[1]) << 16U | shown(rgb[2]) << 8U;
      }
    }
  }
  return image;
}

void SetGamma(Samples& samples, double gamma) {
  if (gamma == 0 || std::abs(2.2 * gamma - 1) < 0.05) return;
  std::array<std::uint8_t, 256> usual{};
  for (int value = 0; value < 256; ++value)
    usual[value] = std::lround(255 * std::pow(value / 255.0, 1 / (2.2 * gamma)));
  for (std::size_t pixel = 0; pixel < samples.bytes.size(); pixel += samples.bands) {
    for (std::size_t at = pixel; at < pixel + samples.colours; ++at) samples.bytes[at] = usual[samples.bytes[at]];
  }
}

void SetBytes(Samples& samples, std::span<const std::uint16_t> values) { ScaleToBytes(samples, values); }

void SetBytes(Samples& samples, std::span<const float> values) { ScaleToBytes(samples, values); }

}  // namespace glyphd::reader
