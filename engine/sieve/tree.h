#pragma once

namespace glyphd {

struct Tree {};

}  // namespace glyphd
