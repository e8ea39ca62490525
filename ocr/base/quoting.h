// Users' text, spelled so that it stays text.
#pragma once

#include <string>
#include <string_view>

namespace glyphd {

// A CSV field. Text that a spreadsheet would run as a formula or rewrite as a number, a date or a truth value gets an
// apostrophe in front, and so does text that starts with one: taking one leading apostrophe off gives the text back.
std::string CsvField(std::string_view text);

// Takes off an apostrophe that CsvField would have put there. `cell` has already lost its CSV quotes.
std::string_view WithoutGuard(std::string_view cell);

// A JSON string with its quotes, also safe inside a <script> element and on a terminal.
std::string JsonString(std::string_view text);

// Valid UTF-8 that any XML can hold, on one line: control characters and the like become U+FFFD.
std::string Printable(std::string_view text);

// For a file's name, which may be any bytes: those that are not UTF-8 become U+FFFD.
std::string ValidUtf8(std::string_view text);

}  // namespace glyphd
