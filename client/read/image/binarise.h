// Tells ink from paper.
#pragma once

#include "client/read/image/image.h"

namespace glyphd {

// From 1 or 8 bits to 1, where a set bit is ink, whether the text was dark on light or light on dark.
Image Binarise(Image page);

}  // namespace glyphd
