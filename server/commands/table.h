// Every command: its name, who may send it, its arity, its help and its code.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <variant>

#include "server/commands/handlers.h"

namespace glyphd {

enum class Access {
  kAnyone,      // Allowed before AUTH
  kConnection,  // Touches no library
  kRead,        // Waits for the connection's earlier changes
  kChange,      // Needs the full password
};

struct CommandSpec {
  std::string_view name;
  std::variant<commands::Asks*, commands::Shows*, commands::Changes*, commands::Converses*> handler;
  Access access;
  std::size_t min_arguments;
  std::size_t max_arguments;
  std::string_view syntax;
  std::string_view summary;
  bool ends_group = false;  // It runs at once after MULTI, instead of joining the group
};

std::span<const CommandSpec> AllCommands();
// In either case; null for an unknown name.
const CommandSpec* FindCommand(std::string_view name);
// Throws Error for too few or too many arguments.
void CheckArity(const CommandSpec& spec, const Command& command);

}  // namespace glyphd
