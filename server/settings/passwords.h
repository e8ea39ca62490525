// What a password allows.
#pragma once

#include <string_view>

#include "server/settings/settings.h"

namespace glyphd {

enum class Role { kNone, kQuestions, kFull };

// kFull for anything where the settings have no password. The time taken says nothing of how near a guess was.
Role RoleOf(std::string_view password, const Settings& settings);

}  // namespace glyphd
