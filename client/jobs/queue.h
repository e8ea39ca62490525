// Questions carried by NATS JetStream to whichever daemons hold one version of a library.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>

#include "glyphd/client.h"
#include "proto/job.h"

namespace glyphd::client {

// With their command around them, they fit job::kMaxCommandBytes.
inline constexpr std::size_t kMaxChunkRecords = 16'384;

struct JobOptions {
  std::string url;
  std::string ca_file;  // See job::Address
  std::string library;
  std::string fingerprint;  // Empty for the one that the workers hold, if they agree
  // Any text that is the same when this job is run again and differs for others, such as its input and output paths.
  std::string identity;
  std::size_t window = 32;                     // Chunks under way at once
  std::chrono::milliseconds wait{30'000};      // How long to go on without NATS, or without a worker
  std::chrono::milliseconds timeout{120'000};  // How long to go on without an answer to any chunk
};

// Start takes questions only, never blocks, and may finish them out of order. Each is a chunk, and its reply stays in
// NATS: a job that was stopped and is run again sends only the chunks that have none.
class JobQueue : public Channel {
 public:
  // Deletes the job's replies from NATS. Call it once the output is safe.
  virtual void Finish() = 0;
};

// Waits for a worker. Throws Error: kConnection without NATS, kNoLibrary without a worker, kChanged if they disagree.
std::unique_ptr<JobQueue> OpenJobQueue(const JobOptions& options);

}  // namespace glyphd::client
