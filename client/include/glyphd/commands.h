// The daemon's commands, as values that a Client carries out. Each owns a copy of its arguments.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "glyphd/amendment.h"
#include "glyphd/record.h"

namespace glyphd::client {

struct Reply {
  enum class Type { kNull, kInteger, kText, kArray, kError };  // A map is an array of keys and values in turn

  Type type = Type::kNull;
  std::int64_t integer = 0;
  std::string text;
  std::vector<Reply> items;
};

struct Request {
  std::string bytes;                                 // One command, as it goes on the wire
  bool question = false;                             // Changes nothing, so it may be sent again
  std::optional<std::chrono::milliseconds> timeout;  // In place of Options::timeout
};

template <class Value>
struct Command : Request {
  Value (*decode)(Reply&&) = nullptr;  // Throws Error for a reply of another shape
};

using Done = std::monostate;

// Options of the questions.
struct Filter {
  std::optional<std::vector<std::uint32_t>> ids;  // IDS: only these are candidates
  bool labelled = false;                          // LABELLED
  std::string fingerprint;                        // IF, unless empty: a fingerprint or a revision
};

struct ImageMatch {
  std::optional<std::uint32_t> id;
  std::optional<std::string> label;
  std::optional<std::uint16_t> score;
  std::optional<std::string> rival_label;
  std::optional<std::uint16_t> rival_score;
};

struct Description {
  std::uint64_t size = 0;
  std::uint64_t next_id = 0;
  std::string model;
  std::string encoder;
  std::string fingerprint;
  std::vector<std::pair<std::string, std::string>> others;  // Whatever else the daemon tells
  std::string revision;  // Like the fingerprint, but it also covers the notes and next_id
};

// Any command. It counts as a change, unless `question` is set afterwards.
Command<Reply> Raw(const std::vector<std::string_view>& words);

Command<Result> Score(std::string_view library, const Record& record, const Filter& filter = {});
Command<std::vector<Result>> Score(std::string_view library, std::span<const Record> records,
                                   const Filter& filter = {});
// k results per record, padded with no-match. Only matches at most `margin` above the record's best count.
Command<std::vector<Result>> Top(std::string_view library, unsigned k, std::span<const Record> records,
                                 bool distinct = false, const Filter& filter = {},
                                 std::uint16_t margin = kLoosestBound);
Command<std::vector<std::vector<Result>>> Within(std::string_view library, std::span<const Record> records,
                                                 const Filter& filter = {});
// A row per record, and a column per id (or per element of Filter::ids).
Command<std::vector<std::uint16_t>> Scores(std::string_view library, std::span<const Record> records,
                                           const Filter& filter = {});
// `pixels` holds width x height bytes, row by row; 0 is black.
Command<ImageMatch> Match(std::string_view library, unsigned width, unsigned height,
                          std::span<const std::uint8_t> pixels, const Filter& filter = {});

// Without a model, the daemon's default.
Command<Done> Create(std::string_view library, std::optional<std::string_view> model = {},
                     std::string_view encoder = {});
// `labels` is empty, or has one per record. Add gives the first new id. A `fingerprint` is sent as IF.
Command<std::uint32_t> Add(std::string_view library, std::span<const Record> records,
                           std::span<const std::string> labels = {}, std::string_view fingerprint = {});
Command<std::vector<Result>> Learn(std::string_view library, std::span<const Record> records,
                                   std::span<const std::string> labels = {}, std::string_view fingerprint = {});
// Gives the number of entries removed. Like Relabel, Labels and Records, it needs at least one id.
Command<std::uint32_t> Remove(std::string_view library, std::span<const std::uint32_t> ids);
Command<Done> Relabel(std::string_view library, const std::map<std::uint32_t, std::string>& labels);
Command<Done> Remodel(std::string_view library, std::string_view model);
// Keeps named byte strings with a library, outside its fingerprint, as one change. Empty bytes delete a note. It needs
// at least one.
Command<Done> Annotate(std::string_view library, const std::map<std::string, std::string>& notes,
                       std::string_view fingerprint = {});
// Gives the first new id.
Command<std::uint32_t> Amend(std::string_view library, const Amendment& amendment);
Command<Done> Drop(std::string_view library);

Command<std::vector<std::optional<std::string>>> Labels(std::string_view library, std::span<const std::uint32_t> ids);
Command<std::vector<std::optional<Record>>> Records(std::string_view library, std::span<const std::uint32_t> ids);
// The notes whose names start with `prefix`.
Command<std::map<std::string, std::string>> Notes(std::string_view library, std::string_view prefix = {},
                                                  std::string_view fingerprint = {});
Command<Description> Describe(std::string_view library);
Command<std::vector<std::string>> Libraries();
Command<Done> Ping();
// The `name:value` lines of INFO.
Command<std::map<std::string, std::string>> Info();

}  // namespace glyphd::client
