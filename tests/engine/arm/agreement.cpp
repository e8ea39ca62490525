// Every variant that is compiled in, against the reference, with no more than a cross compiler has: no GoogleTest, no
// SQLite and no OpenCL. It prints the name of each variant that agrees.
#include <cstdio>

#include "engine/cpu/host.h"
#include "engine/cpu/variants.h"
#include "engine/scoring/audit.h"
#include "tests/engine/random_cases.h"

namespace glyphd {
namespace {

bool AgreesOn(Backend& host, const Model& model, std::uint32_t size, RandomCases& cases) {
  const auto segment = SegmentOf(cases.NextRecords(size, 0, cases.OneIn(3)), model.tables);
  Column groups;
  for (std::uint32_t index = 0; index < size; ++index) groups.words.push_back(index % 7);
  for (const std::size_t count : {1U, 70 + cases.Below(4)}) {
    const std::vector<Record> requests = cases.NextRecords(count, size);
    const Scan scan{model, *segment, requests};
    for (const Ranking& ranking : {Ranking{}, Ranking{20}, Ranking{3, &groups, 900}}) {
      if (!AnswersRight(host, scan, &ranking)) return false;
    }
    if (!AnswersRight(host, scan, nullptr)) return false;
  }
  return true;
}

bool Agrees(const CpuVariant& variant) {
  RandomCases cases(1);
  const auto host = MakeHostBackend({.variant = std::string(variant.name)});
  for (int kind = 0; kind < RandomCases::kModelKinds; ++kind) {
    const auto model = cases.NextModel(kind);
    if (!variant.Scores(model->tables)) continue;
    for (const std::uint32_t size : {1 + cases.Below(70), 1025 + cases.Below(1500)}) {
      if (!AgreesOn(*host, *model, size, cases)) return false;
    }
    // The serial loop would have taken over from one that failed its self-test.
    if (!PassesSelfTest(*host, *model) || host->Variant(*model) != variant.name) return false;
  }
  return true;
}

}  // namespace
}  // namespace glyphd

int main() try {
  for (const glyphd::CpuVariant& variant : glyphd::CpuVariants()) {
    std::printf("%s %s; ", std::string(variant.name).c_str(), glyphd::Agrees(variant) ? "agrees" : "DIFFERS");
  }
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
