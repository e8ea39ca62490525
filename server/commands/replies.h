// Writing the replies to questions and changes.
#pragma once

#include <vector>

#include "server/commands/run.h"

namespace glyphd {

// Whether writing these would hold up a thread for long. Large packed answers do not, as they are never copied.
bool SlowToWrite(const Run& run, const Job::Outcome& outcome);

// One reply for each command of the run. Errors among them are counted in `telemetry`.
std::vector<ReplyBlock> WriteReplies(const Run& run, Job::Outcome outcome, Telemetry& telemetry);

// With `text`, LEARN's results are written as TEXT.
void WriteChangeReply(ReplyWriter& out, const Change::Outcome& outcome, bool text);

}  // namespace glyphd
