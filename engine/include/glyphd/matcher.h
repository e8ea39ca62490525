// glyphd's engine inside your own program: one library, every question and change, and no daemon.
//
//   glyphd::Matcher matcher({.model = "cell = 'squared'"});
//   matcher.Add(candidates);
//   std::vector<glyphd::Result> results = matcher.Score(requests);
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "glyphd/amendment.h"
#include "glyphd/encoder.h"
#include "glyphd/error.h"
#include "glyphd/record.h"

namespace glyphd {

class Snapshot;

struct MatcherOptions {
  std::optional<std::string> model;  // TOML; without it, the default. A library that exists keeps its own
  std::string encoder;               // How the records are made. A library that exists keeps its own
  std::filesystem::path directory;   // A data directory, as the daemon's, which it locks. Empty: in memory only
  std::string library = "library";   // The name there; made if it is missing
  std::string backend = "auto";      // Or "opencl", "host", "reference"
  std::string device;                // Part of an OpenCL device's name; empty for a GPU if there is one
  bool set_up_log = true;            // Makes spdlog's default logger write warnings to standard error
  // Optional. Called every 50 ms on a thread that waits for a question or for Learn. To cancel the call, throw from it:
  // the exception comes out of the call after the launch in hand. A cancelled Learn adds all its entries or none.
  std::function<void()> while_waiting;
};

// Narrows the candidates of a question.
struct Candidates {
  bool labelled = false;
  // Shortlists of ids: none, one for all requests, or one for each. Borrowed for the call.
  std::span<const std::vector<std::uint32_t>> ids;
};

// Every member is safe from any thread, blocks until it is done, and throws Error having changed nothing.
// A question sees one version of the library, and never waits for a change. Calls from different threads share
// batches, but one call with many requests is faster still. With a directory, a change is on disk when it returns.
class Matcher {
 public:
  struct Description {
    std::size_t size;
    std::uint32_t next_id;
    std::string model;
    std::string encoder;
    std::string fingerprint;
    std::string kernel;      // The variant that scores this model
    std::uint64_t launches;  // OpenCL launches so far
    std::string revision;    // Like the fingerprint, but it also covers the notes and next_id
  };

  // Quick: with "auto" no kernel is built until large calls have repaid that. It sets environment variables for PoCL,
  // and the process must not fork afterwards.
  explicit Matcher(const MatcherOptions& options = {});
  ~Matcher();
  Matcher(Matcher&& other) noexcept;
  Matcher& operator=(Matcher&& other) noexcept;

  // The best match of each request.
  [[nodiscard]] std::vector<Result> Score(std::span<const Record> requests, const Candidates& among = {}) const;
  // k results per request (k from 1 to 256), padded with no-match. With `distinct`, only the best of each label.
  // Only matches that score at most `margin` above the request's best count, and a tight one is faster.
  [[nodiscard]] std::vector<Result> Top(std::span<const Record> requests, std::uint32_t k, bool distinct = false,
                                        const Candidates& among = {}, std::uint16_t margin = kLoosestBound) const;
  // All matches of each request, in order.
  [[nodiscard]] std::vector<std::vector<Result>> Within(std::span<const Record> requests,
                                                        const Candidates& among = {}) const;
  // A row per request, with a column per id below next_id, or per element of its shortlist: the score of a match, else
  // the request's bound.
  [[nodiscard]] std::vector<std::uint16_t> Scores(std::span<const Record> requests, const Candidates& among = {}) const;
  // Two results for the image of one glyph: its best match, and the best under another label.
  [[nodiscard]] std::vector<Result> Match(const GlyphImage& image, const Candidates& among = {}) const;

  // `labels` is empty, or has one per record. Add returns the first new id.
  std::uint32_t Add(std::span<const Record> records, std::span<const std::string> labels = {});
  // Match or add, as if one at a time. An added record's result is its new id, with its bound as the score.
  std::vector<Result> Learn(std::span<const Record> records, std::span<const std::string> labels = {});
  // Returns how many of the ids were there.
  std::size_t Remove(std::span<const std::uint32_t> ids);
  void Relabel(const std::map<std::uint32_t, std::string>& labels);
  void Remodel(std::string_view model);
  // Keeps named byte strings with the library, outside its fingerprint. Empty bytes delete a note.
  void Annotate(const std::map<std::string, std::string>& notes);
  // Returns the first new id.
  std::uint32_t Amend(Amendment amendment);

  // Nothing for an id that is not there.
  [[nodiscard]] std::optional<std::string> LabelOf(std::uint32_t id) const;
  [[nodiscard]] std::optional<Record> RecordOf(std::uint32_t id) const;
  // The notes whose names start with `prefix`.
  [[nodiscard]] std::map<std::string, std::string> Notes(std::string_view prefix = {}) const;
  [[nodiscard]] Description Describe() const;
  // A view whose every call sees the present version, whatever changes later. It keeps the engine and directory open.
  [[nodiscard]] std::shared_ptr<const Matcher> Pin() const;

  // The format of `glyphctl dump`. Restore replaces the whole library in one step.
  void Dump(std::ostream& out) const;
  void Restore(std::istream& in);

 private:
  class State;

  Matcher(std::shared_ptr<State> state, std::shared_ptr<const Snapshot> pinned);
  [[nodiscard]] std::shared_ptr<const Snapshot> Library() const;

  std::shared_ptr<State> state_;
  std::shared_ptr<const Snapshot> pinned_;
};

}  // namespace glyphd
