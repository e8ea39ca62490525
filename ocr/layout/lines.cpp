#include "ocr/layout/lines.h"

#include <cmath>
#include <functional>
#include <map>
#include <numeric>

namespace glyphd::reader {
namespace {

// Works in levels: heights on the page with the slope taken out.
class LineFinder {
 public:
  LineFinder(double slope, double text_size) : slope_(slope), text_size_(text_size) {}

  // `pieces` are in order from the left.
  std::vector<std::vector<Piece>> Find(const std::vector<Piece>& pieces) {
    std::vector<Chain> chains = ChainBodies(pieces);
    // Quotes, commas and the accents of a heading can form chains too. They give way to the stronger one beside them.
    std::ranges::stable_sort(chains, std::greater(), &Chain::weight);
    for (Chain& chain : chains) {
      const auto claimed = std::ranges::count_if(chain.bodies, [&](const Piece& body) {
        const Chain* line = Nearest(body);
        const double reach = line != nullptr && body.box.Height() < 0.85 * line->height ? 1.5 : 1.1;
        return line != nullptr && std::abs(Offset(*line, body)) < reach * line->height;
      });
      const double level = chain.level;
      if (2 * claimed <= std::ssize(chain.bodies)) lines_.emplace(level, std::move(chain));
    }
    // A line begins at its first letter, even if that was chained to the quotation mark before it.
    for (const Piece& piece : pieces) {
      Chain* line = IsBodyPiece(piece, text_size_) ? Nearest(piece) : nullptr;
      if (line != nullptr) line->left = std::min(line->left, piece.box.left);
    }
    for (const Piece& piece : pieces) {
      Chain* line = Nearest(piece);
      if (line == nullptr) continue;
      const bool near =
          std::abs(Offset(*line, piece)) < 1.6 * line->height && Beyond(*line, piece) < 2.5 * line->height;
      if (!near && !IsBodyPiece(piece, text_size_)) continue;
      line->members.push_back(piece);
      line->left = std::min(line->left, piece.box.left);
      line->right = std::max(line->right, piece.box.right);
    }
    std::vector<std::vector<Piece>> found;
    for (auto& [level, line] : lines_) {
      if (!line.members.empty()) found.push_back(std::move(line.members));
    }
    return found;
  }

 private:
  struct Chain {
    std::vector<Piece> bodies;
    std::vector<double> middles;  // The level of the middle of the short letters, at each body
    double level = 0;
    double height = 0;  // Of its short letters
    double weight = 0;
    int left = 0;
    int right = 0;
    std::vector<Piece> members;
  };

  [[nodiscard]] double Level(const Piece& piece) const { return piece.box.CentreY() - slope_ * piece.box.CentreX(); }

  // Each body joins the chain whose recent level is closest, so a chain follows a line that bends.
  [[nodiscard]] std::vector<Chain> ChainBodies(const std::vector<Piece>& pieces) const {
    std::vector<Chain> chains;
    std::multimap<double, std::size_t> open;
    for (const Piece& piece : pieces) {
      if (!IsBodyPiece(piece, text_size_)) continue;
      double level = Level(piece);
      auto closest = open.lower_bound(level);
      if (closest != open.begin() &&
          (closest == open.end() || level - std::prev(closest)->first < closest->first - level)) {
        --closest;
      }
      std::size_t index = chains.size();
      const double reach = std::max(0.7 * text_size_, 0.4 * piece.box.Height());
      if (closest != open.end() && std::abs(closest->first - level) < reach) {
        index = closest->second;
        const auto memory = static_cast<double>(std::min<std::size_t>(chains[index].bodies.size() + 1, 6));
        level = closest->first + (level - closest->first) / memory;
        open.erase(closest);
      } else {
        chains.emplace_back();
      }
      chains[index].bodies.push_back(piece);
      open.emplace(level, index);
    }
    for (Chain& chain : chains) Measure(chain);
    return chains;
  }

  void Measure(Chain& chain) const {
    std::vector<int> heights;
    for (const Piece& body : chain.bodies) {
      heights.push_back(body.box.Height());
      chain.weight += static_cast<double>(body.box.Height()) * body.box.Width();
      chain.right = std::max(chain.right, body.box.right);
    }
    std::ranges::sort(heights);
    chain.height = heights[heights.size() / 4];
    chain.left = chain.bodies.front().box.left;
    const auto count = std::ssize(chain.bodies);
    std::vector<double> levels;
    for (std::ptrdiff_t at = 0; at < count; ++at) {
      levels.clear();
      for (auto other = std::max<std::ptrdiff_t>(at - 6, 0); other < std::min(at + 7, count); ++other) {
        levels.push_back(Level(chain.bodies[other]));
      }
      std::ranges::sort(levels);
      chain.middles.push_back(levels[levels.size() / 2]);
    }
    chain.level = chain.middles[chain.middles.size() / 2];
  }

  // How far the piece's centre lies below the middle of the line.
  [[nodiscard]] double Offset(const Chain& line, const Piece& piece) const {
    const auto next =
        std::ranges::lower_bound(line.bodies, piece.box.left, {}, [](const Piece& body) { return body.box.left; });
    return Level(piece) - line.middles[std::min<std::size_t>(next - line.bodies.begin(), line.middles.size() - 1)];
  }

  // How far the piece lies past either end of the line.
  static int Beyond(const Chain& line, const Piece& piece) {
    return std::max(line.left - piece.box.right, piece.box.left - line.right);
  }

  Chain* Nearest(const Piece& piece) {
    constexpr int kEachWay = 3;
    auto line = lines_.lower_bound(Level(piece));
    for (int step = 0; step < kEachWay && line != lines_.begin(); ++step) --line;
    Chain* nearest = nullptr;
    double least = 0;
    for (int step = 0; step < 2 * kEachWay && line != lines_.end(); ++step, ++line) {
      // Accents stand further above a line than commas hang below it.
      const Chain& chain = line->second;
      const double distance = std::abs(Offset(chain, piece) + 0.2 * std::min(chain.height, 1.5 * text_size_)) +
                              std::clamp(0.1 * Beyond(chain, piece), 0.0, text_size_ / 2);
      if (nearest == nullptr || distance < least) {
        nearest = &line->second;
        least = distance;
      }
    }
    return nearest;
  }

  double slope_;
  double text_size_;
  std::multimap<double, Chain> lines_;
};

}  // namespace

double Bunching(std::span<const Box> boxes, const Box& extent, double slope, double step) {
  const double slack = std::abs(slope) * extent.Width();
  std::vector<double> bins(static_cast<std::size_t>((extent.Height() + 2 * slack) / step) + 2);
  for (const Box& box : boxes) {
    const double at = (box.bottom - extent.top + slack - slope * (box.CentreX() - extent.left)) / step;
    const auto bin = static_cast<std::size_t>(at);
    bins[bin] += static_cast<double>(bin) + 1 - at;
    bins[bin + 1] += at - static_cast<double>(bin);
  }
  return std::inner_product(bins.begin(), bins.end(), bins.begin(), 0.0);
}

double FindSlope(std::span<const Piece> pieces, double text_size) {
  constexpr double kSteepest = 0.105;
  constexpr std::size_t kFewest = 12;
  std::vector<Box> bodies;
  for (const Piece& piece : pieces) {
    if (IsBodyPiece(piece, text_size)) bodies.push_back(piece.box);
  }
  if (bodies.size() < kFewest) return 0;
  Box extent = bodies[0];
  for (const Box& body : bodies) extent = extent.Union(body);
  const double step = text_size / 4;
  const double turn = std::clamp(step / extent.Width(), 0.001, 0.01);
  double best = 0;
  double best_bunching = Bunching(bodies, extent, 0, step);
  const auto turns = static_cast<int>(kSteepest / turn);
  for (int count = -turns; count <= turns; ++count) {
    const double bunching = Bunching(bodies, extent, count * turn, step);
    if (bunching > best_bunching) {
      best = count * turn;
      best_bunching = bunching;
    }
  }
  return best;
}

std::vector<std::vector<Piece>> FindLines(const std::vector<Piece>& pieces, double slope, double text_size) {
  return LineFinder(slope, text_size).Find(pieces);
}

}  // namespace glyphd::reader
