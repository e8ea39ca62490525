// The ways to put a book's requests to a library, timed side by side.
#pragma once

#include <filesystem>
#include <string>

namespace glyphd::demo {

// `socket` is the path of a daemon that has `library`, and `file` holds the requests. Returns a table, and throws Error
// if any two answers differ.
std::string CompareWays(const std::string& socket, const std::string& library, const std::filesystem::path& file);

}  // namespace glyphd::demo
