// Several edits of one library that are made as one change: all of them, or none.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "glyphd/record.h"

namespace glyphd {

struct Amendment {
  std::vector<Record> records;               // To add
  std::vector<std::string> labels;           // Empty, or one per record
  std::vector<std::uint32_t> remove;         // Ids. Those that are not there beforehand are ignored
  std::map<std::string, std::string> notes;  // By name. Empty bytes delete a note
  // Unless empty, the change fails with kChanged if the library has another revision. So the first new id is known
  // beforehand: it is that revision's next_id.
  std::string if_revision;
};

}  // namespace glyphd
