// A library between two commits. It decides what each change does, and touches no file.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/store/catalog.h"
#include "engine/store/library_file.h"

namespace glyphd {

Error NoSuchLibrary(std::string_view name);

struct DraftRules {
  const decltype(CatalogOptions::score)& score;
  std::function<std::shared_ptr<Snapshot>(Snapshot)> share;  // Makes the pointer by which a version is published
  std::size_t max_libraries;
  std::size_t max_library_size;
  std::size_t libraries;  // How many there are, counting those made by drafts
};

class Draft {
 public:
  // `stored` is null where there is no such library yet.
  Draft(std::string name, std::shared_ptr<const Snapshot> stored);

  // How many changes at the start of `changes` can be applied as one: a run of plain Adds, or of Learns; else 1.
  static std::size_t RunLength(std::span<const Change> changes);
  // Applies such a run, and gives each of its changes an outcome. One that fails leaves the draft as it was.
  void Apply(std::span<const Change> run, std::span<Change::Outcome> outcomes, DraftRules& rules);

  [[nodiscard]] const std::shared_ptr<const Snapshot>& Stored() const { return stored_; }
  // Null once dropped.
  [[nodiscard]] const std::shared_ptr<const Snapshot>& Present() const { return present_; }
  [[nodiscard]] const Edits& GetEdits() const { return edits_; }

 private:
  Change::Outcome ApplyOne(const Change& change, DraftRules& rules);
  template <typename Action>
  void ApplyJoined(std::span<const Change> run, std::span<Change::Outcome> outcomes, DraftRules& rules);

  Change::Outcome Do(const change::Create& create, DraftRules& rules);
  Change::Outcome Do(const change::Add& add, DraftRules& rules);
  Change::Outcome Do(const change::Learn& learn, DraftRules& rules);
  Change::Outcome Do(const change::Remove& remove, DraftRules& rules);
  Change::Outcome Do(const change::Relabel& relabel, DraftRules& rules);
  Change::Outcome Do(const change::Remodel& remodel, DraftRules& rules);
  Change::Outcome Do(const change::Annotate& annotate, DraftRules& rules);
  Change::Outcome Do(const change::Amend& amend, DraftRules& rules);
  Change::Outcome Do(const change::Restore& restore, DraftRules& rules);
  Change::Outcome Do(const change::Drop& drop, DraftRules& rules);

  Snapshot& Existing();
  std::uint32_t AddEntries(std::span<const Record> records, std::span<const std::string> labels,
                           const DraftRules& rules);
  void Replace(Snapshot library, DraftRules& rules);

  std::string name_;
  std::shared_ptr<const Snapshot> stored_;
  std::shared_ptr<const Snapshot> present_;
  std::shared_ptr<Snapshot> library_;  // The copy that Apply is changing. It becomes present_ only if all goes well
  std::uint64_t client_ = 0;           // Of the run that Apply is at
  std::stop_token stop_;               // Likewise
  Edits edits_;                        // May name more than has changed
};

}  // namespace glyphd
