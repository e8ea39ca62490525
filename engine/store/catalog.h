// The named libraries of one data directory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/library/snapshot.h"
#include "engine/scoring/backend.h"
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
struct Restore {
  std::vector<std::string> pages;  // A whole dump (dump.h), in order, cut anywhere
  bool replace = false;
};
struct Drop {};

}  // namespace change

struct Learned {
  std::vector<Result> results;
  std::shared_ptr<const Labels> labels;  // The library's, before any later change
};

struct Change {
  // Nothing; Add's first id or Remove's count; Learn's results; or why the change had no effect.
  using Outcome = std::variant<std::monostate, std::uint64_t, Learned, Error>;

  std::string library;
  std::variant<change::Create, change::Add, change::Learn, change::Remove, change::Relabel, change::Remodel,
               change::Restore, change::Drop>
      action;
  std::string if_fingerprint;         // Unless empty, kChanged if the library has another
  std::function<void(Outcome)> done;  // Called once, on the writer thread, when the change is on disk and visible
};

struct CatalogOptions {
  std::filesystem::path directory;  // Made where needed. Empty: the libraries live in memory only
  std::size_t max_libraries = 1024;
  std::size_t max_library_size = 50'000'000;
};

// Every member is safe from any thread.
class Catalog {
 public:
  // Locks the directory and loads its libraries. Throws Error if another process holds it or it cannot be used.
  // `backend` scores for Learn, and prepares new segments; `report` is told what each Learn cost.
  Catalog(const CatalogOptions& options, Backend& backend,
          std::function<void(std::size_t requests, const Work&)> report = {});
  // Finishes every change that it has accepted.
  ~Catalog();
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  // The present version. Never waits for a change. Throws kNoLibrary, or kStorage for a damaged or newer file.
  [[nodiscard]] std::shared_ptr<const Snapshot> Get(std::string_view name) const;
  // Sorted; the damaged ones too.
  [[nodiscard]] std::vector<std::string> Names() const;
  // Whether the backend has been prepared for every library that was loaded at the start.
  [[nodiscard]] bool Prepared() const;
  // For later changes; what is already past them stays.
  void SetLimits(std::size_t max_libraries, std::size_t max_library_size);

  // Checks names, labels and limits itself.
  // Never blocks. Changes take effect, and finish, in the order submitted; those that wait together share a commit.
  void Submit(Change change);

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace glyphd
