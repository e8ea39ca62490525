// One input, as a sequence of tasks that may run side by side.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "client/records/chunk_reader.h"

namespace glyphd {

struct ReadTask {
  std::function<Chunk()> run;  // May outlive its Source. What it throws spoils only its own chunk
  double progress = 1;         // The share of the input that is done after it
  std::filesystem::path file;  // If it is not the input itself
};

// Called by one thread at a time. What Next throws ends the input.
class Source {
 public:
  virtual ~Source() = default;
  virtual std::optional<ReadTask> Next() = 0;
  // Pages for which no box file says where the glyphs are.
  [[nodiscard]] virtual bool HoldsUncutPages() const { return false; }
};

// Chooses by the file's first bytes. `options` outlives the source and its tasks. All of these throw Error.
std::unique_ptr<Source> OpenSource(const std::filesystem::path& path, const ReadOptions& options);

std::unique_ptr<Source> OpenPages(const std::filesystem::path& path, const ReadOptions& options);
std::unique_ptr<Source> OpenGlyphImages(const std::filesystem::path& path, const ReadOptions& options);
std::unique_ptr<Source> OpenNpy(const std::filesystem::path& path, const ReadOptions& options);
std::unique_ptr<Source> OpenFont(const std::filesystem::path& path, const ReadOptions& options);
std::unique_ptr<Source> OpenHexLines(const std::filesystem::path& path, const ReadOptions& options);

// A task whose work is already done.
inline ReadTask FinishedTask(Chunk chunk, double progress) {
  return {[chunk = std::move(chunk)]() mutable { return std::move(chunk); }, progress};
}

}  // namespace glyphd
