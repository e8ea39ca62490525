#include "client/ctl/library_setup.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/ctl/files.h"
#include "engine/model/model.h"
#include "glyphd/encoder.h"
#include "ocr/base/quoting.h"

namespace glyphd::ctl {
namespace {

// A DESCRIBE that fails would count as an error in the daemon's metrics.
bool LibraryExists(client::Channel& channel, const std::string& library) {
  return std::ranges::count(channel.Call(client::Libraries()), library) > 0;
}

}  // namespace

std::string ReadModel(const std::string& path) {
  const std::string text = ReadWhole(path, Model::kMaxTextBytes);
  try {
    return Model::Parse(text)->text;
  } catch (const Error& error) {
    throw Error(error.Kind(), fmt::format("{}: {}", path, error.what()));
  }
}

client::Description FindOrCreate(client::Channel& channel, const std::string& library, const NewLibrary& wanted,
                                 bool from_images) {
  const auto model = wanted.model_file.empty() ? std::nullopt : std::optional(ReadModel(wanted.model_file));
  if (!LibraryExists(channel, library)) {
    try {
      channel.Call(
          client::Create(library, model, from_images && wanted.encoder.empty() ? kEncoderName : wanted.encoder));
    } catch (const Error& error) {
      // Another client may have made it meanwhile.
      if (error.Kind() != ErrorKind::kInvalid || !LibraryExists(channel, library)) throw;
    }
  }

  client::Description found = channel.Call(client::Describe(library));
  if (model && Model::Parse(*model)->tables != Model::Parse(found.model)->tables) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("library {0} exists with another model: leave out --model, or change it with "
                            "'glyphctl remodel {0} {1}'",
                            library, wanted.model_file));
  }
  if (!wanted.encoder.empty() && wanted.encoder != found.encoder) {
    throw Error(ErrorKind::kInvalid, fmt::format("library {} exists with the encoder {}, not {}", library,
                                                 JsonString(found.encoder), JsonString(wanted.encoder)));
  }
  return found;
}

bool EncoderSuits(const Chunk& chunk, const client::Description& description) {
  return !chunk.encoded || description.encoder.empty() || description.encoder == kEncoderName;
}

void CheckEncoder(const Chunk& chunk, const std::string& library, const client::Description& description) {
  if (EncoderSuits(chunk, description)) return;
  throw Error(ErrorKind::kInvalid,
              fmt::format("{}: library {} was made with the encoder {}, and this glyphctl encodes images with \"{}\": "
                          "give it records from that encoder, or import the images into a new library",
                          chunk.source, library, JsonString(description.encoder), kEncoderName));
}

}  // namespace glyphd::ctl
