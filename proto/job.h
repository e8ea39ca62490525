// The messages of a job on NATS, and their subjects. docs/cluster.md gives the format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace glyphd::job {

inline constexpr const char* kChunkStream = "GLYPHD_CHUNKS";
inline constexpr const char* kChunkSubjects = "glyphd.chunk.>";
inline constexpr const char* kResultStream = "GLYPHD_RESULTS";
inline constexpr const char* kResultSubjects = "glyphd.result.>";
inline constexpr const char* kCallSubjects = "glyphd.call.*";

// Both leave room in NATS's default message of 1 MB.
inline constexpr std::size_t kMaxCommandBytes = 900'000;
inline constexpr std::size_t kPartBytes = 512 * 1024;

// One version of one library. Its chunks wait in a queue of their own, which only its holders read.
struct Queue {
  std::string library;
  std::string fingerprint;

  // The name of its JetStream consumer, and one token of a subject.
  [[nodiscard]] std::string Name() const;
  [[nodiscard]] std::string ChunkSubjects() const;

  auto operator<=>(const Queue&) const = default;
};

// 32 lower-case hexadecimal digits.
bool IsFingerprint(std::string_view text);

// Where submitters ask who holds `library`, and the reverse.
std::string CallSubject(std::string_view library);
std::string LibraryOfCall(std::string_view subject);

// `job` and `key` are single tokens. The key names the chunk's content.
std::string ChunkSubject(const Queue& queue, std::string_view job, std::string_view key);
// Where one part of the reply to that chunk is kept.
std::string ResultSubject(std::string_view chunk_subject, std::uint32_t part);
// Every result of a job.
std::string ResultSubjects(const Queue& queue, std::string_view job);

struct Chunk {
  Queue queue;
  std::string_view command;  // One question, in RESP
};

struct Part {
  std::uint32_t count;     // Of the parts of this reply
  std::string_view bytes;  // All parts, end to end, are one RESP2 reply
};

// Decoding borrows `message`, and throws Error (kInvalid) for one that is cut off or of another version.
std::string EncodeChunk(const Chunk& chunk);
Chunk DecodeChunk(std::string_view message);
std::vector<std::string> EncodeParts(std::string_view reply);
Part DecodePart(std::string_view message);

}  // namespace glyphd::job
