// Records and pixels as hexadecimal text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "glyphd/record.h"

namespace glyphd {

// Appends the records that `text` spells, 96 digits each, in either case; white space is skipped.
// Throws Error (kInvalid), having appended nothing, for any other character or a part of a record.
void AppendHexRecords(std::string_view text, std::vector<Record>& records);

// The same for any bytes, two digits each.
std::string DecodeHex(std::string_view text);

// Whether AppendHexRecords would accept `text`.
bool IsHexRecords(std::string_view text);

}  // namespace glyphd
