// The named libraries of one data directory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/library/snapshot.h"
#include "glyphd/amendment.h"
#include "glyphd/error.h"

namespace glyphd {

namespace change {

struct Create {
  std::shared_ptr<const Model> model;
  std::string encoder;
};
struct Add {
  std::vector<Record> records;
  std::vector<std::string> labels;  // Empty, or one per record
};
struct Learn {
  std::vector<Record> records;
  std::vector<std::string> labels;  // Empty, or one per record
};
struct Remove {
  std::vector<std::uint32_t> ids;
};
struct Relabel {
  std::vector<Relabelling> labels;
};
struct Remodel {
  std::shared_ptr<const Model> model;
};
struct Annotate {
  Notes::ByName notes;  // Empty bytes delete a note
};
using Amend = Amendment;  // Its condition goes in Change::if_fingerprint
struct Restore {
  std::vector<std::string> pages;  // A whole dump (dump.h), in order, cut anywhere
  bool replace = false;
};
struct Drop {};

}  // namespace change

struct Learned {
  std::vector<Result> results;
  std::shared_ptr<const Labels> labels;  // The library's, before any later change
  std::size_t added = 0;
};

struct Change {
  // Nothing; the first id of Add or Amend, or Remove's count; Learn's results; or why the change had no effect.
  using Outcome = std::variant<std::monostate, std::uint64_t, Learned, Error>;

  std::string library;
  std::variant<change::Create, change::Add, change::Learn, change::Remove, change::Relabel, change::Remodel,
               change::Annotate, change::Amend, change::Restore, change::Drop>
      action;
  std::string if_fingerprint;         // Unless empty, kChanged unless it is the library's fingerprint or revision
  std::function<void(Outcome)> done;  // Called once, on the writer thread, when the change is on disk and visible
  std::uint64_t client = 0;           // Whoever sent it; only handed on to CatalogOptions::score
  std::stop_token stop;               // Ends a Learn early, with kShutdown
};

struct CatalogOptions {
  std::filesystem::path directory;  // Made where needed. Empty: the libraries live in memory only
  std::size_t max_libraries = 1024;
  std::size_t max_library_size = 50'000'000;

  // Gives the best match of each request, for Learn. It runs on the writer thread, may block, and may throw Error.
  // Learns that wait together are scored together, in the name of the first one's client.
  std::function<std::vector<Result>(const std::string& library, std::uint64_t client, std::shared_ptr<const Snapshot>,
                                    std::span<const Record>)>
      score;
  // Optional. Readies a segment for scoring, on the upkeep thread; it may block. It is called again after each change
  // to the segment's library, and must then be quick.
  std::function<void(const Model&, const Segment&)> prepare;
  // Optional. Hears of the model of each library that is loaded, created, restored or remodelled, even an empty one.
  // It runs on the writer thread, before the change is answered, and must be quick.
  std::function<void(const Model&)> new_model;
};

// Every member is safe from any thread.
class Catalog {
 public:
  // Locks the directory, and starts to load its libraries in the background; so the callbacks may be called at once.
  // Throws Error if another process holds the directory or it cannot be used.
  explicit Catalog(const CatalogOptions& options);
  // Finishes every change that it has accepted.
  ~Catalog();
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  // The present version. Never waits for a change. Throws kNoLibrary, kBusy for a library that is yet to be loaded,
  // or kStorage for a damaged or newer file. Any thread may let go of it last: the writer does the freeing.
  [[nodiscard]] std::shared_ptr<const Snapshot> Get(std::string_view name) const;
  // Sorted; the damaged ones too.
  [[nodiscard]] std::vector<std::string> Names() const;
  // Whether every file has been loaded or refused. One that another program has open is waited for a few seconds, and
  // after that is loaded whenever it comes free. Changes that are submitted earlier wait for this.
  [[nodiscard]] bool Loaded() const;
  void WaitUntilLoaded() const;
  // Whether, besides, `prepare` has had every segment that was loaded.
  [[nodiscard]] bool Prepared() const;
  // For later changes; what is already past them stays.
  void SetLimits(std::size_t max_libraries, std::size_t max_library_size);

  // Checks names, labels and limits itself. A change that runs out of memory gets kLimit, and has no effect.
  // Never blocks. Changes take effect, and finish, in the order submitted; those that wait together share a commit.
  void Submit(Change change);

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace glyphd
