// The labels of an input that has none of its own.
#pragma once

#include <cstdint>
#include <filesystem>

#include "client/records/chunk_reader.h"
#include "client/records/label_lines.h"

namespace glyphd {

// From ReadOptions::labels, or else the .labels file beside `input`: exactly `count` labels, or none if there is no
// such file. Throws Error (kInvalid) naming the labels file.
LabelList ReadLabelsFor(const std::filesystem::path& input, const ReadOptions& options, std::uint64_t count);

}  // namespace glyphd
