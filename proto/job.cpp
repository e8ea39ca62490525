#include "proto/job.h"

#include <fmt/core.h>

#include <algorithm>

#include "glyphd/error.h"
#include "proto/fields.h"

namespace glyphd::job {
namespace {

constexpr std::uint32_t kJobVersion = 1;
constexpr std::string_view kChunkPrefix = "glyphd.chunk.";
constexpr std::string_view kCallPrefix = "glyphd.call.";

// A dot would split a subject's token. No library's name has a tilde.
std::string Swapped(std::string_view text, char from, char to) {
  std::string swapped(text);
  std::ranges::replace(swapped, from, to);
  return swapped;
}

FieldReader PastVersion(std::string_view message) {
  FieldReader reader(message);
  if (const auto version = reader.Take<std::uint32_t>(); version != kJobVersion) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("it has job format {} and this glyphd speaks format {}", version, kJobVersion));
  }
  return reader;
}

}  // namespace

std::string Queue::Name() const { return fmt::format("{}_{}", Swapped(library, '.', '~'), fingerprint); }

std::string Queue::ChunkSubjects() const { return fmt::format("{}{}.>", kChunkPrefix, Name()); }

bool IsFingerprint(std::string_view text) {
  return text.size() == 32 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string CallSubject(std::string_view library) { return std::string(kCallPrefix) + Swapped(library, '.', '~'); }

std::string LibraryOfCall(std::string_view subject) { return Swapped(subject.substr(kCallPrefix.size()), '~', '.'); }

std::string ChunkSubject(const Queue& queue, std::string_view job, std::string_view key) {
  return fmt::format("{}{}.{}.{}", kChunkPrefix, queue.Name(), job, key);
}

std::string ResultSubject(std::string_view chunk_subject, std::uint32_t part) {
  return fmt::format("glyphd.result.{}.{}", chunk_subject.substr(kChunkPrefix.size()), part);
}

std::string ResultSubjects(const Queue& queue, std::string_view job) {
  return fmt::format("glyphd.result.{}.{}.>", queue.Name(), job);
}

std::string EncodeChunk(const Chunk& chunk) {
  std::string message;
  AppendField(message, kJobVersion);
  AppendSized(message, chunk.queue.library);
  AppendSized(message, chunk.queue.fingerprint);
  AppendSized(message, chunk.command);
  return message;
}

Chunk DecodeChunk(std::string_view message) {
  FieldReader reader = PastVersion(message);
  return {{std::string(reader.TakeSized()), std::string(reader.TakeSized())}, reader.TakeSized()};
}

std::vector<std::string> EncodeParts(std::string_view reply) {
  std::vector<std::string> parts(std::max<std::size_t>(1, (reply.size() + kPartBytes - 1) / kPartBytes));
  for (std::size_t part = 0; part < parts.size(); ++part) {
    AppendField(parts[part], kJobVersion);
    AppendField(parts[part], static_cast<std::uint32_t>(parts.size()));
    AppendSized(parts[part], reply.substr(part * kPartBytes, kPartBytes));
  }
  return parts;
}

Part DecodePart(std::string_view message) {
  FieldReader reader = PastVersion(message);
  return {reader.Take<std::uint32_t>(), reader.TakeSized()};
}

}  // namespace glyphd::job
