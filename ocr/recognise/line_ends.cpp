#include "ocr/recognise/line_ends.h"

#include <algorithm>
#include <initializer_list>

namespace glyphd::reader {
namespace {

constexpr std::size_t kStepsAround = 5;

// Of the parts, one after the other. An empty part stands for a space.
float CostToSpell(const Spelling& spelling, std::initializer_list<std::span<const Step>> parts) {
  Spelling::Context context = 0;
  float cost = 0;
  const auto spell = [&](Spelling::Symbol symbol) {
    cost += spelling.Cost(context, symbol);
    context = Spelling::After(context, symbol);
  };
  for (const std::span<const Step> part : parts) {
    if (part.empty()) spell(spelling.SymbolOf(U' '));
    for (const Step& step : part) {
      if (step.after_space) spell(spelling.SymbolOf(U' '));
      std::ranges::for_each(step.letter->symbols, spell);
    }
  }
  return cost;
}

}  // namespace

LineEnd EndBetween(std::span<const Step> line, std::span<const Step> next, const Typeface& typeface) {
  if (!typeface.JoinsWords() || line.size() < 2) return LineEnd::kBreak;
  const Spelling& spelling = typeface.Spellings();
  const auto before = line.last(std::min(line.size(), kStepsAround));
  const auto after = next.first(std::min(next.size(), kStepsAround));
  const float as_printed = CostToSpell(spelling, {before, after});
  const Step& last = line.back();
  if (last.letter->hyphen && !last.after_space && IsLetter(next[0].letter->first_kind)) {
    const float whole = CostToSpell(spelling, {before.first(before.size() - 1), after});
    return whole < as_printed ? LineEnd::kJoinWithoutHyphen : LineEnd::kJoin;
  }
  const bool at_dash = last.letter->dash || next[0].letter->dash;
  return at_dash && as_printed < CostToSpell(spelling, {before, {}, after}) ? LineEnd::kJoin : LineEnd::kBreak;
}

}  // namespace glyphd::reader
