// Ink that lies in a line and yet is no text: the edge of a picture, a blot in the margin, the shadow of the next leaf.
#pragma once

#include <vector>

#include "ocr/recognise/best_path.h"

namespace glyphd::reader {

// Takes out of `path` each stretch that matches badly and does not stand on a baseline as letters do, and gives those.
std::vector<Step> TakeOutJunk(const Lattice& lattice, Path& path);

}  // namespace glyphd::reader
