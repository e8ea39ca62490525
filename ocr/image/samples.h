// Decoded pixels, brought to one form so that the same picture gives the same values however it was stored.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ocr/image/image.h"

namespace glyphd::reader {

struct Samples {
  int width = 0;
  int height = 0;
  int colours = 1;                  // 1 for grey, 3 for RGB, 4 for CMYK
  int bands = 1;                    // The colours; then any alpha; then any that are of no use
  std::vector<std::uint8_t> bytes;  // The bands of each pixel, row by row from the top left

  [[nodiscard]] bool HasAlpha() const { return bands > colours; }
};

struct LoadedImage {
  Samples samples;
  Resolution resolution;
  int orientation = 1;    // As in TIFF and EXIF; not yet applied
  bool has_unit = false;  // Of a JPEG or WebP file: its resolution is more than an aspect ratio
  std::string profile;    // ICC
};

// Is given an image's width and height before its pixels are decoded, and throws to refuse it.
using SizeCheck = std::function<void(std::uint64_t, std::uint64_t)>;

// What each colour counts for in grey, out of 256.
inline constexpr unsigned kRedWeight = 77;
inline constexpr unsigned kGreenWeight = 150;
inline constexpr unsigned kBlueWeight = 29;

enum class Colour : std::uint8_t { kToGrey, kKept };

// Opaque, and of 8 bits, or of 32 where colour is kept.
Image Flatten(Samples samples, Colour colour);

// Brings colours that are encoded with `gamma` to the usual 1 / 2.2, which the blending with a backdrop assumes.
void SetGamma(Samples& samples, double gamma);

// Scale samples of more than 8 bits to bytes. Scanners put 10 or 12 bits into 16 without scaling them, so the largest
// value tells how many bits count; fractions run from 0 to 1. `samples` gives the bands.
void SetBytes(Samples& samples, std::span<const std::uint16_t> values);
void SetBytes(Samples& samples, std::span<const float> values);

}  // namespace glyphd::reader
