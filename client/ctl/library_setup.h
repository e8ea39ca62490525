// Finding or making the library that a command's glyphs go to.
#pragma once

#include <string>

#include "client/records/chunk.h"
#include "glyphd/client.h"

namespace glyphd::ctl {

struct NewLibrary {
  std::string model_file;  // Empty for the default model
  std::string encoder;     // Empty: ours if our encoder makes the first records, or else none
};

// The text of a model file. Throws Error, naming the file, for one that is malformed.
std::string ReadModel(const std::string& path);

// Creates the library unless it is there. Throws Error if it is, with another model or encoder than `wanted` names.
client::Description FindOrCreate(client::Channel& channel, const std::string& library, const NewLibrary& wanted,
                                 bool from_images);

// False if `chunk` was made from images and the library names another encoder.
bool EncoderSuits(const Chunk& chunk, const client::Description& description);
// Throws Error unless it suits.
void CheckEncoder(const Chunk& chunk, const std::string& library, const client::Description& description);

}  // namespace glyphd::ctl
