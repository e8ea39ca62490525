// Brings every kind of pixel to one, so that the same picture gives the same values however it was stored.
#pragma once

#include "client/read/image/image.h"

namespace glyphd {

// Opaque, without a palette, and of 8 bits; or of 1 bit if it was so already.
Image ToGrey(Image image);

}  // namespace glyphd
