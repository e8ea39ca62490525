#include "server/version.h"

namespace glyphd {

std::string_view DaemonVersion() { return GLYPHD_VERSION; }

}  // namespace glyphd
