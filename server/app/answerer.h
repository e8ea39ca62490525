// Commands that come without a socket, such as the chunks of a NATS job.
#pragma once

#include <string>
#include <string_view>

#include "server/session/services.h"
#include "server/settings/settings.h"

namespace glyphd {

// Carries out a RESP command as a read-only daemon would, and waits for its RESP2 reply. Safe from any thread.
// Throws Error where there is no reply to give.
std::string AnswerCommand(std::string_view command, Services& services, Settings settings);

}  // namespace glyphd
