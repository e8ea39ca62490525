// The columns that every CSV of glyphs starts with.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "client/records/chunk.h"

namespace glyphd::ctl {

inline constexpr std::string_view kOriginColumns = "source,page,glyph,left,bottom,right,top";

// `source` is the chunk's, as a CSV field.
void PutOrigin(std::string& text, std::string_view source, const Chunk& chunk, std::size_t glyph);

}  // namespace glyphd::ctl
