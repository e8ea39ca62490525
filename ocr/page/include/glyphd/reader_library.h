// The library that the reader matches against and learns into, wherever that is kept.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "glyphd/amendment.h"
#include "glyphd/record.h"

namespace glyphd::reader {

// Every member may throw Error.
class Library {
 public:
  struct Entry {
    std::uint32_t id;
    Record record;
    std::string label;
  };
  using Notes = std::map<std::string, std::string>;

  // The library as it was at one time. Where that can no longer be had, Top and ReadNotes throw Error (kChanged).
  class Version {
   public:
    // From a Matcher's or a client's Description.
    explicit Version(const auto& from)
        : model(from.model), encoder(from.encoder), revision(from.revision), next_id(from.next_id) {}
    virtual ~Version() = default;

    // k results for each record: the best of each label, up to `margin` above the best of all, padded with no-match.
    // It is called from several threads at once.
    virtual std::vector<Result> Top(std::span<const Record> records, unsigned k, std::uint16_t margin,
                                    bool labelled) = 0;
    // All that have a label, by id.
    virtual std::vector<Entry> Entries() = 0;
    virtual Notes ReadNotes(std::string_view prefix) = 0;

    std::string model;
    std::string encoder;
    std::string revision;
    std::uint32_t next_id;
  };

  virtual ~Library() = default;

  // What it gives must not outlive the library.
  virtual std::unique_ptr<Version> Pin() = 0;
  virtual void Amend(const Amendment& amendment) = 0;
};

}  // namespace glyphd::reader
