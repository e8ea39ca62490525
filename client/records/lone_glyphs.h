// Glyph images that come without a page.
#pragma once

#include <cstddef>
#include <span>

#include "client/records/chunk_reader.h"

namespace glyphd {

// How many of a collection's first images LightOnDark needs.
inline constexpr std::size_t kPolaritySample = 64;

// One image whose ink reaches its edges cannot tell which shade is the paper; a collection can.
bool LightOnDark(std::span<const Picture> sample);

// Appends the record and, if the options ask, the crop. Throws as Encode does.
void AddLoneGlyph(Picture picture, bool light_on_dark, const ReadOptions& options, Chunk& chunk);

}  // namespace glyphd
