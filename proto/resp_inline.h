// The words of an inline command, as typed into telnet or netcat.
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace glyphd {

// Takes the next word off the front of `line`, and undoes its quoting in place; nullopt at the end of the line.
// A word may stand in double quotes, with \n \r \t \xHH \" and \\ inside, or in single quotes, with \' inside.
// Throws Error (kInvalid) for a quote that is not closed.
std::optional<std::string_view> TakeInlineWord(std::span<char>& line);

}  // namespace glyphd
