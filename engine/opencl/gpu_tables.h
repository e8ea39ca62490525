// A model in the form that the GPU kernels read.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "engine/model/model.h"

namespace glyphd {

// What is multiplied, for a pair of cells.
enum class CellProduct {
  kOfLevels,  // Twice the product of their levels: this suits costs like squares
  kOfBits,    // bit_weight for each bit that their levels' codes share: this suits absolute differences, and Hamming's
};

// The one that gives the closer bound; none where neither would rule out most candidates.
std::optional<CellProduct> ProductFor(const Tables& tables);

// Besides the costs, it holds a lower bound on them that a product of matrices can work out. It is counted in units.
// A cell costs at least a term of the request's level, plus a term of the candidate's, less their CellProduct.
// A metric costs at least the squared distance between two places in a plane: as its value rises, its place walks round
// a square. Near values then lie as far apart as a weighted square of their difference, and far ones no further than
// the diagonal, which suits a cap.
struct DeviceTables {
  static constexpr std::size_t kMetricCosts = 512;

  // Its squared distance from the origin is 127 x high + low.
  struct Place {
    std::int8_t x;
    std::int8_t y;
    std::uint8_t high;
    std::uint8_t low;
  };

  // The bound holds for any tables, however loosely.
  DeviceTables(const Tables& tables, CellProduct product);

  std::array<std::array<std::uint16_t, kLevels>, kLevels> cell;
  std::array<std::array<std::uint16_t, kMetricCosts>, kMetrics> metrics{};  // As in Tables, and then a 0
  std::array<std::array<Place, 256>, kMetrics> places{};
  std::array<std::uint32_t, kLevels> level_bits{};
  std::array<std::int32_t, kLevels> request_terms{};
  std::array<std::int32_t, kLevels> candidate_terms{};
  std::uint32_t bit_weight = 0;      // 0 for CellProduct::kOfLevels
  std::uint32_t square_weight;       // w where each cell costs w x its squared difference, else 0
  std::uint32_t units_per_1024 = 0;  // How many units make a score of 1,024
};

}  // namespace glyphd
