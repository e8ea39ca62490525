// Finding or making the library that a command's glyphs go to.
#pragma once

#include <string>

#include "client/ctl/plan.h"

namespace glyphd::ctl {

// The text of a model file. Throws Error, naming the file, for one that is malformed.
std::string ReadModel(const std::string& path);

// Creates the plan's library unless it is there. Throws Error if it is, with another model or encoder than the plan's.
client::Description FindOrCreate(client::Channel& channel, const Plan& plan, Origin first_records);

// Whether the plan's library, as it is or as it will be made, holds binary codes.
bool HoldsCodes(client::Channel& channel, const Plan& plan);
bool HoldsCodes(const client::Description& library);

class OriginCheck {
 public:
  OriginCheck(client::Channel& channel, std::string library) : channel_(channel), library_(std::move(library)) {}

  // Throws Error for glyphs that cannot be compared with the library's.
  void Check(const Chunk& chunk, const client::Description& description);

 private:
  client::Channel& channel_;
  std::string library_;
  bool takes_images_ = false;                  // Known by now
  std::optional<std::vector<Record>> sample_;  // These two, once they have been needed
  std::optional<std::size_t> code_bits_;
};

}  // namespace glyphd::ctl
