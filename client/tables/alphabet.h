// The page that shows a library's entries, label by label.
#pragma once

#include <iosfwd>
#include <span>
#include <string>

#include "glyphd/reader_library.h"

namespace glyphd::ctl {

void WriteAlphabet(std::ostream& out, const std::string& library, std::span<const reader::Library::Entry> entries);

}  // namespace glyphd::ctl
