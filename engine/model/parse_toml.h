// The one way in which the project reads TOML: models, settings and tuning files.
#pragma once

#include <toml++/toml.h>

#include <string_view>

namespace glyphd {

// toml::parse, except that it also throws toml::parse_error for keys, arrays or tables nested more than 8 deep.
// toml++ sets no limit on a dotted key, and a long one overflows its stack.
toml::table ParseToml(std::string_view text);

}  // namespace glyphd
