// Every kernel variant, launched and called, against the reference. GLYPHD_TEST_SEED gives other cases.
#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

#include "engine/cpu/host.h"
#include "engine/cpu/variants.h"
#include "engine/opencl/opencl.h"
#include "engine/scoring/reference.h"
#include "tests/engine/answer.h"
#include "tests/engine/random_cases.h"

namespace glyphd {
namespace {

std::uint32_t AgreementSeed() {
  const char* seed = std::getenv("GLYPHD_TEST_SEED");
  return seed != nullptr ? std::stoul(seed) : 1;
}

// Those for a plain model of squares, and for Hamming distance, are all there are.
std::set<std::string> EveryVariant() {
  std::set<std::string> variants;
  for (const CpuVariant& variant : CpuVariants()) {
    if (HasInstructions(variant.needs)) variants.insert("host-" + std::string(variant.name));
  }
  for (const char* text : {R"(cell = "squared")", R"(cell = "hamming")"}) {
    for (const std::string& variant : VariantsFor("", *Model::Parse(text), true)) variants.insert(variant);
  }
  return variants;
}

class Agreement : public testing::TestWithParam<std::string> {
 protected:
  void Open(bool sieve) {
    backend_ = OnHost() ? MakeHostBackend({.variant = Variant(), .sieve = sieve})
                        : MakeOpenClBackend({.variant = GetParam(), .sieve = sieve});
  }

  [[nodiscard]] static bool OnHost() { return GetParam().starts_with("host-"); }
  [[nodiscard]] static std::string Variant() { return GetParam().substr(OnHost() ? 5 : 0); }

  // The next of the random models that the variant takes.
  std::shared_ptr<const Model> NextModel() {
    while (true) {
      auto model = cases_.NextModel(kind_++ % RandomCases::kModelKinds);
      if (OnHost() ? std::ranges::find(CpuVariants(), Variant(), &CpuVariant::name)->Scores(model->tables)
                   : std::ranges::count(VariantsFor("", *model, true), GetParam()) != 0)
        return model;
    }
  }

  void Compare(const Snapshot& library, const Question& question, std::span<const Record> requests,
               const Shortlists* shortlists = nullptr) {
    SCOPED_TRACE(testing::Message() << "model " << (kind_ - 1) % RandomCases::kModelKinds << ", " << library.Size()
                                    << " entries, " << requests.size() << " requests, question "
                                    << static_cast<int>(question.kind) << ", k " << question.k);
    Work work;
    const Answers expected = Answer(*reference_, library, question, requests, shortlists, work);
    work = {};
    const Answers actual = Answer(*backend_, library, question, requests, shortlists, work);
    ASSERT_TRUE(actual == expected);
    if (library.Size() == 0) return;
    ASSERT_EQ(backend_->Variant(library.GetModel()), Variant());
    ASSERT_EQ(work.backend, OnHost() ? "host" : "opencl");
    ASSERT_EQ(work.launches != 0, !OnHost());
  }

  void CompareEveryQuestion(const Snapshot& library) {
    for (const std::size_t count : {131 + cases_.Below(4), 1 + cases_.Below(4), 260 + cases_.Below(4)}) {
      Compare(library, {}, cases_.NextRecords(count, library.NextId()));
    }
    const std::vector<Record> requests = cases_.NextRecords(1 + cases_.Below(24), library.NextId());
    std::vector<std::uint32_t> listed(200);
    for (std::uint32_t& id : listed) id = cases_.OneIn(20) ? kNoMatch : cases_.Below(library.NextId() + 3);
    std::vector<Shortlists::Range> ranges(requests.size());
    for (Shortlists::Range& range : ranges) range = {5 + cases_.Below(100), cases_.Below(90)};
    const Shortlists shortlists{listed, ranges};
    for (const Shortlists* restriction : {static_cast<const Shortlists*>(nullptr), &shortlists}) {
      Compare(library, {.labelled = true}, requests, restriction);
      Compare(library, {.k = 2 + cases_.Below(6), .labelled = cases_.OneIn(3)}, requests, restriction);
      Compare(library, {.k = cases_.OneIn(4) ? kMaxTop : 2 + cases_.Below(12), .distinct = true}, requests,
              restriction);
      Compare(library, {.kind = Question::Kind::kWithin, .labelled = cases_.OneIn(3)}, requests, restriction);
      Compare(library, {.kind = Question::Kind::kScores}, requests, restriction);
    }
  }

  RandomCases cases_{AgreementSeed()};
  int kind_ = 0;
  std::unique_ptr<Backend> reference_ = MakeReferenceBackend();
  std::unique_ptr<Backend> backend_;
};

TEST_P(Agreement, HoldsAroundEveryVectorAndTileWidth) {
  for (const bool sieve : {true, false}) {
    Open(sieve);
    for (const std::uint32_t size : {0, 1, 15, 31, 32, 33, 63, 64, 65, 127, 129, 255, 256, 257, 1023, 1025, 2049}) {
      if (HasFatalFailure()) return;
      if (!sieve && size % 2 == 0) continue;
      CompareEveryQuestion(cases_.NextLibrary(NextModel(), size, false));
    }
  }
}

TEST_P(Agreement, HoldsAfterAdditionsRemovalsAndMerges) {
  Open(true);
  for (int round = 0; round < RandomCases::kModelKinds && !HasFatalFailure(); ++round) {
    CompareEveryQuestion(cases_.NextLibrary(NextModel(), 200 + cases_.Below(500), true));
  }
}

TEST_P(Agreement, HoldsInATreeOfManyLevelsAndWithBoundsAtTheWinner) {
  Open(true);
  Snapshot library = cases_.NextLibrary(NextModel(), 70000, false);
  for (int round = 0; round < RandomCases::kModelKinds && !HasFatalFailure(); ++round) {
    std::vector<Record> requests = cases_.NextRecords(8, library.NextId());
    Compare(library, {.k = 3, .distinct = round % 2 == 0}, requests);
    Work work;
    const std::vector<Result> best = Answer(*backend_, library, {}, requests, nullptr, work).results;
    for (std::size_t row = 0; row < requests.size(); ++row) {
      if (row % 4 < 2) requests[row].bound = best[row].score + row % 2;
      if (row % 4 >= 2) requests[row].limit = best[row].id + row % 2;
    }
    Compare(library, {}, requests);
    library.Remodel(NextModel());
  }
}

TEST_P(Agreement, HoldsWithinAMargin) {
  Open(true);
  for (int round = 0; round < RandomCases::kModelKinds; ++round) {
    const Snapshot library = cases_.NextLibrary(NextModel(), 900 + cases_.Below(1500), false);
    const std::vector<Record> requests = cases_.NextRecords(40, library.NextId());
    const Part& part = library.Parts().front();
    const Scan scan{library.GetModel(), part.GetSegment(), requests};
    for (const std::uint32_t margin : {0U, 1 + cases_.Below(100), cases_.Below(3000), kLoosestBound - 1U}) {
      const Ranking ranking{2 + cases_.Below(6), cases_.OneIn(3) ? nullptr : &part.Groups(library.AllLabels()),
                            static_cast<std::uint16_t>(margin)};
      std::vector<Result> expected(requests.size() * ranking.k);
      std::vector<Result> actual(expected.size());
      Work work;
      reference_->Best(scan, ranking, expected, work);
      backend_->Best(scan, ranking, actual, work);
      ASSERT_TRUE(actual == expected) << "round " << round << ", margin " << margin;
    }
  }
}

// The copies of a glyph lie in many leaves and branches, and the lowest ids must win.
TEST_P(Agreement, HoldsWhereAFewGlyphsRepeat) {
  Open(true);
  for (const std::uint32_t kinds : {1, 3, 40}) {
    const std::vector<Record> glyphs = cases_.NextRecords(kinds, 0, true);
    std::vector<Record> records(kinds == 3 ? 40000 : 2500);
    std::vector<std::string> labels;
    for (Record& record : records) {
      record = glyphs[cases_.Below(kinds)];
      labels.push_back(std::to_string(cases_.Below(kinds + 2)));
    }
    Snapshot library(NextModel(), "");
    library.Add(records, labels);
    std::vector<Record> requests = cases_.NextRecords(12, library.NextId());
    requests.insert(requests.end(), records.begin(), records.begin() + 4);
    for (const std::uint32_t k : {1, 4, 40}) Compare(library, {.k = k}, requests);
    for (const std::uint32_t k : {2, 4, 9}) Compare(library, {.k = k, .distinct = true}, requests);
  }
}

TEST_P(Agreement, HoldsWithMoreLabelsThanSixteenBitsCanCount) {
  Open(true);
  std::vector<Record> records = GlyphLikeRecords(66500, cases_.Below(1000));
  records.resize(2 * records.size());
  std::vector<std::string> labels(records.size());
  for (std::size_t index = 0; index < records.size() / 2; ++index) {
    records[records.size() / 2 + index] = records[index];
    labels[records.size() / 2 + index] = labels[index] = std::to_string(index);
  }
  Snapshot library(NextModel(), "");
  library.Add(records, labels);
  Compare(library, {.k = 3, .distinct = true}, std::span(records).subspan(65533, 4));
}

TEST_P(Agreement, HoldsForMoreRequestsThanAWorkItemTakes) {
  Open(true);
  const Snapshot library = cases_.NextLibrary(NextModel(), 40, false);
  Compare(library, {.k = 2, .distinct = true}, cases_.NextRecords(5000, library.NextId()));
}

TEST_P(Agreement, LosesNoMatchWhenItsBufferOverflows) {
  Open(true);
  Snapshot library(NextModel(), "");
  library.Add(cases_.NextRecords(600, 0, true));
  const std::vector<Record> requests = cases_.NextRecords(150, 0, true);
  const Question within{.kind = Question::Kind::kWithin};
  Compare(library, within, requests);

  Work work;
  std::size_t bytes = 0;
  for (const auto& list : Answer(*backend_, library, within, requests, nullptr, work).lists)
    bytes += list.size() * sizeof(Result);
  ASSERT_GT(bytes, 20000 * sizeof(Result));
  EXPECT_NO_THROW(Answer(*backend_, library, within, requests, nullptr, work, bytes));
  EXPECT_ANY_THROW(Answer(*backend_, library, within, requests, nullptr, work, bytes - 1));
}

INSTANTIATE_TEST_SUITE_P(Variants, Agreement, testing::ValuesIn(EveryVariant()), [](const auto& variant) {
  std::string name = variant.param;
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(Sieve, SkipsMostOfALibraryOfGlyphsAndNothingWhenOff) {
  if (ChooseDevice("").gpu) GTEST_SKIP() << "a GPU looks at every candidate";
  Snapshot library(Model::Parse(R"(cell = "absolute")"), "");
  library.Add(GlyphLikeRecords(20000, 1));
  const std::vector<Record> requests = GlyphLikeRecords(100, 2);
  for (const bool sieve : {true, false}) {
    Work work;
    Answer(*MakeOpenClBackend({.sieve = sieve}), library, {.k = 9}, requests, nullptr, work);
    EXPECT_EQ(work.pairs, 20000 * 100);
    EXPECT_EQ(work.skipped_pairs > work.pairs * 3 / 4, sieve);
    EXPECT_EQ(work.skipped_pairs == 0, !sieve);
  }
}

}  // namespace
}  // namespace glyphd
