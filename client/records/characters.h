// The user's choice of characters from a font.
#pragma once

#include <string>
#include <string_view>

namespace glyphd {

// Characters, ranges such as a-z, and code points such as U+00E9 or U+00C0-U+00FF. A dash at either end is itself.
// Gives each character once, in the order named. Throws Error (kInvalid).
std::u32string ParseCharacters(std::string_view choice);

}  // namespace glyphd
