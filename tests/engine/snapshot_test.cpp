#include "engine/library/snapshot.h"

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <tuple>

#include "engine/cpu/host.h"
#include "engine/opencl/opencl.h"
#include "engine/store/learn.h"
#include "glyphd/error.h"
#include "tests/engine/answer.h"
#include "tests/engine/random_cases.h"

namespace glyphd {
namespace {

using PlainLibrary = std::map<std::uint32_t, std::pair<Record, std::string>>;

// TOP by the letter of the contract, with no segments.
std::vector<Result> PlainTop(const Tables& tables, const PlainLibrary& library, const Record& request,
                             const Question& question) {
  std::set<std::pair<std::uint32_t, std::uint32_t>> matches;
  for (const auto& [id, entry] : library) {
    const std::uint32_t score = Score(tables, request, entry.first);
    if (question.labelled && entry.second.empty()) continue;
    if (id >= request.limit || (entry.first.classes & request.classes) == 0 || score >= request.bound) continue;
    if (question.k > 1 || matches.empty() || score < matches.begin()->first) matches.emplace(score, id);
  }
  std::vector<Result> results;
  std::set<std::string> labels;
  for (const auto& [score, id] : matches) {
    const std::string& label = library.at(id).second;
    if (!question.distinct || label.empty() || labels.insert(label).second)
      results.push_back({id, static_cast<std::uint16_t>(score)});
  }
  results.resize(question.k, {kNoMatch, request.bound});
  return results;
}

Snapshot LoadedAtOnce(const std::shared_ptr<const Model>& model, const PlainLibrary& plain, std::uint32_t next_id) {
  std::vector<std::uint32_t> ids;
  std::vector<Record> records;
  std::vector<std::string> labels;
  for (const auto& [id, entry] : plain) {
    ids.push_back(id);
    records.push_back(entry.first);
    labels.push_back(entry.second);
  }
  Snapshot library(model, "");
  library.Load(ids, records, labels, next_id);
  return library;
}

void ChangeBoth(RandomCases& cases, Snapshot& library, PlainLibrary& plain) {
  const std::vector<Record> records = cases.NextRecords(cases.Below(1U << cases.Below(10)), 0);
  const std::vector<std::string> labels = cases.NextLabels(records);
  const std::uint32_t first = library.Add(records, labels);
  for (std::uint32_t row = 0; row < records.size(); ++row) plain[first + row] = {records[row], labels[row]};

  std::vector<std::uint32_t> gone(cases.Below(1U << cases.Below(12)));
  std::size_t erased = 0;
  for (std::uint32_t& id : gone) erased += plain.erase(id = cases.Below(library.NextId() + 5));
  EXPECT_EQ(library.Remove(gone).size(), erased);

  if (const auto entry = plain.lower_bound(cases.Below(library.NextId() + 1)); entry != plain.end()) {
    entry->second.second = cases.OneIn(2) ? "" : "3";
    library.Relabel({{{entry->first, "overruled"}, {entry->first, entry->second.second}}});
  }
}

TEST(Snapshot, ActsLikeAPlainListThroughChangesAndLateMerges) {
  RandomCases cases(1);
  const auto host = MakeHostBackend();
  for (const int kind : {0, 8}) {
    const auto model = cases.NextModel(kind);
    Snapshot library(model, "");
    PlainLibrary plain;
    std::size_t most_parts = 0;
    std::shared_ptr<const Segment> merged;
    for (int step = 0; step < 90; ++step) {
      ChangeBoth(cases, library, plain);
      if (step % 9 == 5) merged = library.BuildMerged();
      if (step % 9 == 8) library.ApplyMerged(merged);
      most_parts = std::max(most_parts, library.Parts().size());
      ASSERT_EQ(library.Size(), plain.size());
      ASSERT_EQ(library.Fingerprint(), LoadedAtOnce(model, plain, library.NextId()).Fingerprint());

      const Question question{.k = 1 + cases.Below(12), .distinct = cases.OneIn(2), .labelled = cases.OneIn(3)};
      for (const Record& request : cases.NextRecords(4, library.NextId())) {
        Work work;
        ASSERT_TRUE(Answer(*host, library, question, {&request, 1}, nullptr, work).results ==
                    PlainTop(model->tables, plain, request, question));
      }
    }
    EXPECT_GE(most_parts, 3);
    library.ApplyMerged(library.BuildMerged());
    EXPECT_FALSE(library.WantsMerge());
  }
}

TEST(Snapshot, IsNotTouchedByChangesToItsCopy) {
  Snapshot original(Model::Default(), "");
  original.Add(GlyphLikeRecords(2, 1), {{"a", "b"}});
  Snapshot copy = original;
  copy.Relabel({{{0, "c"}}});
  copy.Remove({{1}});
  EXPECT_EQ(original.Label(0), "a");
  EXPECT_NE(original.Find(1), nullptr);
  EXPECT_NE(original.Fingerprint(), copy.Fingerprint());
}

TEST(Snapshot, AddsAnEntryWithoutRebuildingTheRest) {
  Snapshot library(Model::Default(), "");
  library.Add(GlyphLikeRecords(3000, 1));
  const Snapshot before = library;
  library.Add(GlyphLikeRecords(1, 2));
  EXPECT_EQ(&library.Parts().front().GetSegment(), &before.Parts().front().GetSegment());
  EXPECT_FALSE(library.WantsMerge());
}

TEST(Snapshot, KeepsNothingOfARefusedChange) {
  Snapshot library(Model::Default(), "");
  library.Add(GlyphLikeRecords(1, 1));
  const std::string fingerprint = library.Fingerprint();
  for (const std::string& bad :
       {std::string(256, 'x'), std::string("\xC0\x80"), std::string("\xED\xA0\x80"), std::string("\xE2\x82")}) {
    EXPECT_THROW(library.Add(GlyphLikeRecords(2, 1), {{"fine", bad}}), Error);
  }
  EXPECT_THROW(library.Relabel({{{0, "fine"}, {1, "absent"}}}), Error);
  EXPECT_EQ(library.Fingerprint(), fingerprint);
  EXPECT_EQ(library.NextId(), 1);
}

TEST(Learn, GivesTheAnswersOfOneRequestAtATime) {
  RandomCases cases(2);
  for (const auto& backend : {MakeHostBackend(), MakeOpenClBackend({})}) {
    for (const std::uint32_t size : {0, 40, 1200}) {
      const Snapshot library = cases.NextLibrary(cases.NextModel(size == 40 ? 3 : 0), size, size != 0);
      std::vector<Record> requests = cases.NextRecords(1200, library.NextId() + 300);
      // The median score against half of the others, so that some match and some are added.
      std::vector<std::uint32_t> nearest(100, kLoosestBound);
      for (std::size_t row = 0; row < nearest.size(); ++row) {
        for (const Record& other : std::span(requests).last(600)) {
          nearest[row] = std::min(nearest[row], Score(library.GetModel().tables, requests[row], other));
        }
      }
      std::ranges::sort(nearest);
      for (Record& request : requests) request.bound = std::min<std::uint32_t>(request.bound, nearest[50] + 1);
      Work work;
      const auto score = [&](const auto& version, auto slice) {
        return Answer(*backend, *version, {}, slice, nullptr, work).results;
      };
      const LearnPlan plan = PlanLearn(score, library, requests);

      PlainLibrary plain;
      library.ForEach(0, [&](const Entry& entry) { return plain.try_emplace(entry.id, entry.record, "").second; });
      std::vector<std::uint32_t> added;
      for (std::uint32_t row = 0; row < requests.size(); ++row) {
        Result expected = PlainTop(library.GetModel().tables, plain, requests[row], {})[0];
        if (!expected.Matched()) {
          expected.id = library.NextId() + added.size();
          plain[expected.id].first = requests[row];
          added.push_back(row);
        }
        ASSERT_TRUE(plan.results[row] == expected) << "request " << row << " with " << size << " entries";
      }
      EXPECT_EQ(plan.added, added);
      EXPECT_GT(added.size(), 100);
      EXPECT_LT(added.size(), requests.size() - 50);
    }
  }
}

}  // namespace
}  // namespace glyphd
