#include "ocr/train/word_widths.h"

#include <algorithm>
#include <cmath>

namespace glyphd::reader {
namespace {

// Scores are roughly logarithms of odds against chance.
constexpr float kFittingWord = 1.6F;
constexpr float kWorstWord = -3.5F;
constexpr float kJump = -5;
constexpr float kSameLineEnd = 1.2F;
constexpr float kBrokenWord = -1;
constexpr float kMissingSpace = -3;
constexpr int kMostRunsInWord = 5;
constexpr std::size_t kMostCells = 4'000'000;
constexpr float kHyphenWidth = 0.5F;

// Ink between two gaps that could be spaces. Lengths are in text sizes.
struct InkStretch {
  int line;
  float left;
  float right;
  float for_space;  // What the gap after it says
  bool ends_line;
};

struct TextWord {
  TextSpan span;
  float width = 0;
  bool ends_line = true;
};

std::vector<InkStretch> StretchesOf(std::span<const Lattice> lines, UsualGaps gaps) {
  const float least_space = gaps.letter + 0.4F * (gaps.word - gaps.letter);
  std::vector<InkStretch> stretches;
  for (int line = 0; line < std::ssize(lines); ++line) {
    const Lattice& lattice = lines[line];
    const auto in_sizes = [&](int x) { return static_cast<float>(x / lattice.text_size); };
    const std::size_t before = stretches.size();
    for (const Slice& slice : lattice.slices) {
      if (slice.whole && slice.weight < 0.06F) continue;
      const float gap = stretches.size() == before
                            ? 9
                            : in_sizes(slice.left < slice.right ? slice.left : slice.box.left) - stretches.back().right;
      if (gap > 0.7F * least_space) {
        if (stretches.size() > before) stretches.back().for_space = std::clamp(10 * (gap - least_space), -2.0F, 3.5F);
        stretches.push_back({line, in_sizes(slice.box.left), in_sizes(slice.box.left), 0, false});
      }
      stretches.back().right =
          std::max(stretches.back().right, in_sizes(slice.left < slice.right ? slice.right : slice.box.right));
    }
    if (stretches.size() > before) stretches.back().ends_line = true;
  }
  return stretches;
}

std::vector<TextWord> WordsOf(std::span<const Token> text, TextSpan span) {
  std::vector<TextWord> words;
  for (int at = span.begin; at < span.end; ++at) {
    if (at == span.begin || text[at].before != Break::kNone) {
      if (!words.empty()) words.back().ends_line = text[at].before == Break::kLine;
      words.push_back({{at, at}});
    }
    ++words.back().span.end;
    words.back().width += UsualWidth(text[at]) + 0.1F;
  }
  return words;
}

// Some stretches, taken for a word or two.
struct WordMatch {
  int first_stretch;
  int end_stretch;
  int first_word;
  int end_word;
};

struct WordAlignment {
  float score = 0;
  std::vector<WordMatch> matches;
};

// A local alignment, which may jump ahead on both sides.
WordAlignment AlignWords(std::span<const InkStretch> stretches, std::span<const TextWord> words, float scale) {
  struct Cell {
    float score = 0;
    int from = -1;
    int best = 0;  // The cell with the highest score, among those up to this one on both sides
    bool matched = false;
  };
  const int columns = static_cast<int>(words.size()) + 1;
  std::vector<Cell> cells((stretches.size() + 1) * columns);
  for (int end = 1; end <= std::ssize(stretches); ++end) {
    Cell* row = &cells[static_cast<std::size_t>(end) * columns];
    const InkStretch& last = stretches[end - 1];
    float width = 0;
    float gaps = std::min(last.for_space, 0.0F);
    for (int first = end - 1; first >= std::max(0, end - kMostRunsInWord) && gaps > -6; --first) {
      const InkStretch& stretch = stretches[first];
      if (first < end - 1) {
        width += stretch.ends_line ? -kHyphenWidth : std::min(stretches[first + 1].left - stretch.right, 0.3F);
        gaps += stretch.ends_line ? kBrokenWord : -std::max(stretch.for_space, 0.0F);
      }
      width += stretch.right - stretch.left;
      const float sharpness = 0.5F / (0.09F + 0.006F * width * width);
      for (int column = 1; column < columns; ++column) {
        float expected = 0;
        for (int count = 1; count <= std::min(column, 2); ++count) {
          expected += scale * words[column - count].width;
          const int from = first * columns + column - count;
          const float score = cells[from].score + gaps +
                              std::max(kWorstWord, kFittingWord - sharpness * (width - expected) * (width - expected)) +
                              (count == 2 ? kMissingSpace : 0) +
                              (last.ends_line && words[column - 1].ends_line ? kSameLineEnd : 0);
          if (score > row[column].score) row[column] = {score, from, 0, true};
        }
      }
    }
    for (int column = 1; column < columns; ++column) {
      Cell& cell = row[column];
      int best = row[column - 1].best;
      if (const int above = row[column - columns].best; cells[above].score > cells[best].score) best = above;
      if (cells[best].score + kJump > cell.score) cell = {cells[best].score + kJump, best};
      cell.best = cell.score > cells[best].score ? end * columns + column : best;
    }
  }
  WordAlignment alignment{cells[cells.back().best].score};
  for (int at = cells.back().best; cells[at].from >= 0; at = cells[at].from) {
    const int from = cells[at].from;
    if (cells[at].matched) alignment.matches.push_back({from / columns, at / columns, from % columns, at % columns});
  }
  std::ranges::reverse(alignment.matches);
  return alignment;
}

}  // namespace

std::vector<TextSpan> MatchWordWidths(std::span<const Lattice> lines, UsualGaps gaps, std::span<const Token> text,
                                      TextSpan span) {
  std::vector<InkStretch> stretches = StretchesOf(lines, gaps);
  std::vector<TextWord> words = WordsOf(text, span);
  while (stretches.size() * words.size() > kMostCells) {  // What the start teaches will place the rest
    stretches.resize(stretches.size() * 3 / 4 + 1);
    words.resize(words.size() * 3 / 4 + 1);
  }
  WordAlignment best;
  for (const float scale : {0.68F, 0.74F, 0.8F, 0.86F, 0.93F, 1.0F, 1.08F, 1.17F, 1.27F, 1.4F}) {
    WordAlignment alignment = AlignWords(stretches, words, scale);
    if (alignment.score > best.score) best = std::move(alignment);
  }

  std::vector<TextSpan> places(lines.size());
  std::vector<float> matched(lines.size());
  std::vector<float> all(lines.size());
  const auto width_of = [](const InkStretch& stretch) { return stretch.right - stretch.left; };
  for (const InkStretch& stretch : stretches) all[stretch.line] += width_of(stretch);
  for (const WordMatch& match : best.matches) {
    const TextSpan word{words[match.first_word].span.begin, words[match.end_word - 1].span.end};
    float whole = 0;
    for (int at = match.first_stretch; at < match.end_stretch; ++at) whole += width_of(stretches[at]);
    float so_far = 0;
    const auto position = [&] {
      return word.begin + static_cast<int>(std::lround(static_cast<float>(word.size()) * so_far / whole));
    };
    for (int at = match.first_stretch; at < match.end_stretch; ++at) {
      TextSpan& place = places[stretches[at].line];
      if (matched[stretches[at].line] == 0) place.begin = position();
      so_far += width_of(stretches[at]);
      place.end = position();
      matched[stretches[at].line] += width_of(stretches[at]);
    }
  }
  for (std::size_t line = 0; line < lines.size(); ++line) {
    if (matched[line] < 0.7F * all[line]) places[line] = {};
  }
  return places;
}

}  // namespace glyphd::reader
