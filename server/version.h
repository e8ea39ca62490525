#pragma once

#include <string_view>

namespace glyphd {

// Such as "0.2.0".
std::string_view DaemonVersion();

}  // namespace glyphd
