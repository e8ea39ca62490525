// glyphctl submit
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/ctl/input.h"
#include "client/ctl/library_setup.h"

namespace glyphd::ctl {

struct SubmitOptions {
  std::string library;
  InputOptions input;
  std::vector<std::string> outputs;  // Standard output if there is none
  std::string format;                // For outputs whose extension names none

  // At most one of these four.
  unsigned top = 0;
  bool within = false;
  bool all_scores = false;
  bool learn = false;

  bool distinct = false;
  bool labelled = false;
  std::optional<std::uint16_t> bound;
  std::optional<std::uint16_t> margin;
  std::optional<std::string> ids;  // As ParseIdsArgument takes them
  std::string fingerprint;         // Empty: the library's when the job begins
  NewLibrary new_library;          // For learning
  std::size_t in_flight = 4;       // Commands of ReadOptions::chunk_records
  bool one_daemon = true;          // Answers the whole job, and can say how many batches that took
};

// Gives the exit status.
int Submit(client::Channel& channel, SubmitOptions options, Console& console);

}  // namespace glyphd::ctl
