#include "ocr/train/typed_text.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "ocr/page/geometry.h"
#include "ocr/page/parts.h"
#include "ocr/train/placing.h"

namespace glyphd::reader {
namespace {

// The line's letters, each with its share of its character's box, which may be that of a ligature.
std::vector<Character> LettersOf(const Line& line) {
  std::vector<Character> letters;
  for (const Word& word : line.words) {
    for (const Character& character : word.characters) {
      const std::vector<Token> tokens = Tokenise(character.label);
      const auto count = static_cast<int>(tokens.size());
      for (int at = 0; at < count; ++at) {
        Character& letter = letters.emplace_back(character);
        if (count > 1) static_cast<Match&>(letter) = {.label = tokens[at].label};
        letter.box.left += character.box.Width() * at / count;
        letter.box.right = character.box.left + character.box.Width() * (at + 1) / count;
      }
    }
  }
  return letters;
}

// For each token, the letter that it takes the place of with the fewest edits, or -1.
std::vector<int> Counterparts(std::span<const Token> typed, std::span<const Character> read) {
  const std::size_t width = read.size() + 1;
  std::vector<int> edits((typed.size() + 1) * width);
  std::iota(edits.begin(), edits.begin() + std::ssize(read) + 1, 0);
  const auto paired = [&](std::size_t row, std::size_t column) {
    return edits[(row - 1) * width + column - 1] + (typed[row - 1].label == read[column - 1].label ? 0 : 1);
  };
  for (std::size_t row = 1; row <= typed.size(); ++row) {
    edits[row * width] = static_cast<int>(row);
    for (std::size_t column = 1; column < width; ++column)
      edits[row * width + column] =
          std::min({paired(row, column), edits[(row - 1) * width + column] + 1, edits[row * width + column - 1] + 1});
  }
  std::vector<int> counterparts(typed.size(), -1);
  for (std::size_t row = typed.size(), column = read.size(); row > 0 && column > 0;) {
    if (edits[row * width + column] == paired(row, column)) {
      counterparts[--row] = static_cast<int>(--column);
    } else {
      --(edits[row * width + column] == edits[(row - 1) * width + column] + 1 ? row : column);
    }
  }
  return counterparts;
}

// Viewers of a PDF tell words apart by the room between them, and take letters that overlap for one. So words move to
// the right, and then back from the line's end, as far as they must. Where that is not enough, the text gets smaller.
void KeepWordsApart(Line& line) {
  constexpr double kLeastSpace = 0.7;  // In text sizes
  constexpr double kLeastLetter = 0.4;
  double needed = -kLeastSpace;
  for (const Word& word : line.words)
    needed += kLeastSpace + kLeastLetter * static_cast<double>(word.characters.size());
  line.text_size = std::min(line.text_size, static_cast<float>(line.box.Width() / std::abs(needed)));
  const double space = kLeastSpace * line.text_size;
  const auto least_width = [&](const Word& word) {
    return kLeastLetter * line.text_size * static_cast<double>(word.characters.size());
  };
  std::vector<double> lefts;
  for (double free = line.box.left; Word & word : line.words) {
    word.box = BoxAround(word.characters);
    free = lefts.emplace_back(std::max<double>(word.box.left, free)) + least_width(word) + space;
  }
  double limit = line.box.right;
  for (std::size_t at = line.words.size(); at-- > 0;) {
    Word& word = line.words[at];
    const double right = std::min(std::max<double>(word.box.right, lefts[at] + least_width(word)), limit);
    const double left = std::min(lefts[at], right - least_width(word));
    limit = left - space;
    const auto moved = [&](int x) {
      return static_cast<int>(std::lround(left + (right - left) * (x - word.box.left) / std::max(word.box.Width(), 1)));
    };
    for (Character& each : word.characters) {
      each.box.left = moved(each.box.left);
      each.box.right = std::max(moved(each.box.right), each.box.left + 1);
    }
  }
}

// The line is upright. Letters that were not read share the room between those that were.
void Retype(Line& line, std::span<const Token> typed) {
  const std::vector<Character> read = LettersOf(line);
  const std::vector<int> counterparts = Counterparts(typed, read);
  line.words.clear();
  line.typed = true;
  line.end = LineEnd::kBreak;
  int left = line.box.left;
  for (auto at = counterparts.begin(); at != counterparts.end(); ++at) {
    const Token& token = typed[at - counterparts.begin()];
    Character character = *at < 0 ? Character() : read[*at];
    if (*at < 0) {
      const auto next = std::find_if(at, counterparts.end(), [](int each) { return each >= 0; });
      const int room = (next == counterparts.end() ? line.box.right : read[*next].box.left) - left;
      left = std::min(left, line.box.right - 1);
      character.box = {left, line.box.top, left + std::max(1, room / static_cast<int>(next - at)), line.box.bottom};
    }
    character.rivals.clear();
    if (character.label != token.label) static_cast<Match&>(character) = {.label = token.label};
    character.confidence = 1;
    left = character.box.right;
    if (line.words.empty() || token.before != Break::kNone) line.words.emplace_back();
    line.words.back().characters.push_back(std::move(character));
  }
  KeepWordsApart(line);
}

Line UnreadLine(const Box& box) {
  const int level = box.bottom - box.Height() / 4;
  return {.box = box,
          .baseline = {{box.left, level}, {box.right, level}},
          .text_size = static_cast<float>(box.Height()) / 2};
}

// Runs `edit` on the upright page.
void EditUpright(Page& page, const auto& edit) {
  const int turns = page.quarter_turns;
  page = Upright(std::move(page));
  edit();
  SumUp(page);
  page.quarter_turns = (4 - turns) % 4;
  page = Upright(std::move(page));
  page.quarter_turns = turns;
}

double SharedArea(const Box& one, const Box& other) {
  const Box both = one.Union(other);
  return std::max(one.OverlapX(other), 0) * static_cast<double>(std::max(one.OverlapY(other), 0)) /
         std::max(1.0, static_cast<double>(both.Width()) * both.Height());
}

// The line that lies at `box`. Where none does, one is added to the region that is nearest.
Line& LineAt(const Box& box, Page& page) {
  const auto distance = [&](const Region& region) {
    return std::max(-region.box.OverlapX(box), 0) + std::max(-region.box.OverlapY(box), 0);
  };
  Line* best = nullptr;
  double most = 0;
  for (Region& region : page.regions) {
    for (Line& line : region.lines) {
      const bool level = 2 * line.box.OverlapY(box) > std::min(line.box.Height(), box.Height());
      if (const double shared = SharedArea(line.box, box); level && shared > most)
        std::tie(best, most) = std::pair(&line, shared);
    }
  }
  if (best != nullptr) return *best;
  if (page.regions.empty()) page.regions.push_back({box});
  std::vector<Line>& lines = std::ranges::min_element(page.regions, {}, distance)->lines;
  const auto below = std::ranges::find_if(lines, [&](const Line& line) { return line.box.CentreY() > box.CentreY(); });
  return *lines.insert(below, UnreadLine(box));
}

struct PlacedLine {
  Line line;
  std::size_t region;
  TextSpan span;
};

// Moves the ends of the spans, which are in order, so that they leave out no text. What is left between two goes to
// the typed lines that it is part of; whole ones go to the lines between that found no place, or else to new ones.
std::vector<PlacedLine> CoverText(std::vector<PlacedLine> lines, std::span<const Token> text) {
  constexpr int kMostOvershoot = 3;
  const auto size = static_cast<int>(text.size());
  const auto starts_line = [&](int at) { return at == size || text[at].before == Break::kLine; };
  std::vector<PlacedLine> covering;
  std::vector<PlacedLine> unplaced;
  int done = 0;
  lines.push_back({{}, lines.back().region, {size, size + 1}});
  for (PlacedLine& next : lines) {
    if (next.span.empty()) {
      unplaced.push_back(std::move(next));
      continue;
    }
    int begin = std::max(next.span.begin, done);
    for (int ahead = begin; ahead <= std::min(begin + kMostOvershoot, std::min(next.span.end - 1, size)); ++ahead) {
      if (starts_line(ahead)) begin = ahead;
    }
    while (done < begin && !starts_line(done)) covering.back().span.end = ++done;
    while (begin > done && !starts_line(begin)) --begin;
    for (auto spare = unplaced.begin(); done < begin; done = covering.back().span.end) {
      int end = done + 1;
      while (!starts_line(end)) ++end;
      const PlacedLine& beside = covering.empty() ? lines.front() : covering.back();
      covering.push_back(spare != unplaced.end() ? *spare++ : PlacedLine{UnreadLine(beside.line.box), beside.region});
      covering.back().span = {done, end};
    }
    unplaced.clear();
    done = std::min(next.span.end, size);
    for (int back = done; back >= std::max(done - kMostOvershoot, begin + 1) && !starts_line(done); --back) {
      if (starts_line(back)) done = back;
    }
    if (begin < done) covering.push_back({next.line, next.region, {begin, done}});
  }
  return covering;
}

}  // namespace

void UseCheckedLines(std::span<const CheckedLine> checked, Page& page) {
  const int width = page.width;
  const int height = page.height;
  const int turns = page.quarter_turns;
  if (checked.empty()) return;
  EditUpright(page, [&] {
    for (const CheckedLine& each : checked) {
      Line& line = LineAt(Turned(each.box, width, height, turns), page);
      Retype(line, Tokenise(each.text));
      Line* before = nullptr;  // It may not take the line's first word
      for (Region& region : page.regions) {
        for (Line& other : region.lines) {
          if (&other == &line && before != nullptr) before->end = LineEnd::kBreak;
          before = &other;
        }
      }
    }
  });
}

void UseTranscription(std::string_view text, Page& page) {
  const std::vector<Token> tokens = Tokenise(text);
  EditUpright(page, [&] {
    if (page.regions.empty()) page.regions.push_back({.lines = {UnreadLine({0, 0, page.width, page.height})}});
    std::vector<PlacedLine> lines;
    std::vector<std::u32string> readings;
    std::size_t read = 0;
    for (std::size_t region = 0; region < page.regions.size(); ++region) {
      for (Line& line : std::exchange(page.regions[region].lines, {})) {
        readings.emplace_back();
        for (const Token& token : Tokenise(line.Text())) readings.back() += token.base;
        read += readings.back().size();
        lines.push_back({std::move(line), region});
      }
    }
    std::vector<TextSpan> places(lines.size());
    PlaceByReading(readings, tokens, places);
    // A line with no place stays behind the one before it.
    for (std::size_t at = 0; at < lines.size(); ++at) {
      const int after = at == 0 ? -1 : lines[at - 1].span.begin;
      lines[at].span = places[at].empty() ? TextSpan{after, after} : places[at];
    }
    if (2 * tokens.size() >= read) {
      std::ranges::stable_sort(lines, {}, [](const PlacedLine& each) { return each.span.begin; });
      lines = CoverText(std::move(lines), tokens);
    }
    const std::vector<Region> regions = std::exchange(page.regions, {});
    std::vector<bool> used(regions.size());
    for (std::size_t at = 0; at < lines.size(); ++at) {
      auto& [line, region, span] = lines[at];
      if (!span.empty()) Retype(line, std::span(tokens).subspan(span.begin, span.size()));
      if (!span.empty() && span.end < std::ssize(tokens) && tokens[span.end].before == Break::kNone)
        line.end = LineEnd::kJoin;
      if (at == 0 || region != lines[at - 1].region)
        page.regions.push_back(used[region] ? Region{.type = regions[region].type} : regions[region]);
      used[region] = true;
      page.regions.back().lines.push_back(std::move(line));
    }
  });
}

}  // namespace glyphd::reader
