// A catalog in a temporary directory, with changes that wait for their outcome.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "engine/store/catalog.h"
#include "engine/store/dump.h"

namespace glyphd {

inline std::vector<Record> SomeRecords(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Record> records(count);
  for (Record& record : records) {
    for (std::uint8_t& pair : record.cells) pair = static_cast<std::uint8_t>(random());
    record.metrics[kHeight] = static_cast<std::uint8_t>(random());
    record.known = 1;
  }
  return records;
}

// Everything that must survive, in a form that compares.
inline auto ContentsOf(const Snapshot& library) {
  std::vector<std::tuple<std::uint32_t, Record, std::string>> entries;
  library.ForEach(0, [&](const Entry& entry) {
    entries.emplace_back(entry.id, entry.record, entry.label);
    return true;
  });
  Notes::ByName notes;
  for (const Note* note : library.AllNotes().StartingWith("")) notes[note->name] = note->bytes;
  return std::tuple(library.Fingerprint(), library.NextId(), library.GetModel().text, library.Encoder(), entries,
                    notes);
}

inline std::vector<Result> PlainScore(const std::string& /*name*/, std::uint64_t /*client*/,
                                      const std::shared_ptr<const Snapshot>& library,
                                      std::span<const Record> requests) {
  std::vector<Result> results;
  for (const Record& request : requests) {
    Result& best = results.emplace_back(Result{kNoMatch, request.bound});
    library->ForEach(0, [&](const Entry& entry) {
      const std::uint32_t score = Score(library->GetModel().tables, request, entry.record);
      if (score < best.score) best = {entry.id, static_cast<std::uint16_t>(score)};
      return true;
    });
  }
  return results;
}

inline std::vector<std::string> PagesOf(const Snapshot& library, std::size_t page_bytes = kDumpPageBytes) {
  std::vector<std::string> pages;
  std::uint64_t cursor = 0;
  do {
    DumpPage page = DumpFrom(library, cursor, page_bytes);
    pages.push_back(std::move(page.bytes));
    cursor = page.next;
  } while (cursor != 0);
  return pages;
}

inline std::string BytesOf(const std::filesystem::path& file) {
  return (std::ostringstream() << std::ifstream(file, std::ios::binary).rdbuf()).str();
}

// "KIND message" of the Error that `act` throws; empty if it throws none.
inline std::string ErrorFrom(const auto& act) {
  try {
    act();
  } catch (const Error& error) {
    return std::string(Name(error.Kind())) + " " + error.what();
  }
  return {};
}

#define EXPECT_SAYS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

class StoreTest : public testing::Test {
 protected:
  using Action = decltype(Change::action);

  StoreTest() {
    std::string pattern = testing::TempDir() + "glyphd-store-XXXXXX";
    options.directory = mkdtemp(pattern.data());
    Reopen();
  }
  ~StoreTest() override {
    catalog.reset();
    std::filesystem::remove_all(options.directory);
  }

  void Reopen() {
    catalog.reset();
    catalog.emplace(options);
    catalog->WaitUntilLoaded();
  }

  std::future<Change::Outcome> Send(const std::string& library, Action action, const std::string& fingerprint = "") {
    const auto promise = std::make_shared<std::promise<Change::Outcome>>();
    auto future = promise->get_future();
    catalog->Submit({library, std::move(action), fingerprint,
                     [promise](Change::Outcome outcome) { promise->set_value(std::move(outcome)); }});
    return future;
  }

  // Throws the change's error.
  static Change::Outcome Await(std::future<Change::Outcome> future) {
    Change::Outcome outcome = future.get();
    if (const auto* error = std::get_if<Error>(&outcome)) throw Error(*error);
    return outcome;
  }

  Change::Outcome Do(const std::string& library, Action action) { return Await(Send(library, std::move(action))); }

  std::string ErrorOf(const std::string& library, const Action& action, const std::string& fingerprint = "") {
    return ErrorFrom([&] { Await(Send(library, action, fingerprint)); });
  }

  void Make(const std::string& library, std::size_t size) {
    Do(library, change::Create{Model::Parse("cell = 'squared'"), "test"});
    Do(library, change::Add{SomeRecords(size, 1)});
  }

  // Until the promise is kept or dropped the writer stands still, and what is sent meanwhile waits together.
  std::promise<void> HoldWriter() {
    std::promise<void> release;
    const auto held = std::make_shared<std::promise<void>>();
    const auto holding = held->get_future();
    catalog->Submit({"none", change::Drop{}, "", [held, go = release.get_future().share()](const Change::Outcome&) {
                       held->set_value();
                       go.wait();
                     }});
    holding.wait();
    return release;
  }

  [[nodiscard]] std::filesystem::path FileOf(const std::string& library) const {
    return options.directory / (library + ".sqlite");
  }

  CatalogOptions options{.score = PlainScore};
  std::optional<Catalog> catalog;
};

}  // namespace glyphd
