// The code behind the table of commands. The number of arguments has been checked.
#pragma once

#include "proto/resp_request.h"
#include "server/session/session.h"

namespace glyphd::commands {

using Handler = void(Session& session, Command& command);

Handler Score, Top, Within, Scores, Match;                                      // asking.cpp
Handler Create, Add, Learn, Remove, Relabel, Remodel, Annotate, Drop, Restore;  // changing.cpp
Handler Labels, Records, Notes, Describe, Libraries, Dump;                      // contents.cpp
Handler Ping, Echo, Hello, Auth, Client, Select, Quit, Multi, Exec, Discard;    // handshake.cpp
Handler Help, CommandInfo, Info, Config;                                        // help.cpp

}  // namespace glyphd::commands
