#include "engine/model/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "embedded/kDefaultModel.h"
#include "engine/model/parse_toml.h"
#include "glyphd/error.h"

namespace glyphd {
namespace {

constexpr std::int64_t kMaxCost = 65535;

[[noreturn]] void RefuseModel(const toml::source_region& where, const std::string& why) {
  throw Error(ErrorKind::kInvalid, fmt::format("model, line {}: {}", where.begin.line, why));
}

std::uint16_t ReadCost(const toml::node& node, std::string_view what) {
  const auto value = node.value_exact<std::int64_t>();
  if (!value || *value < 0 || *value > kMaxCost) {
    RefuseModel(node.source(), fmt::format("{} must be an integer from 0 to 65535", what));
  }
  return static_cast<std::uint16_t>(*value);
}

void ReadNamedCells(const toml::node& node, Tables& tables) {
  const std::string_view name = node.as_string()->get();
  if (name != "squared" && name != "absolute" && name != "hamming") {
    RefuseModel(node.source(), R"(cell must be "squared", "absolute", "hamming" or 16 rows of 16 numbers)");
  }
  for (unsigned request = 0; request < kLevels; ++request) {
    for (unsigned candidate = 0; candidate < kLevels; ++candidate) {
      const unsigned gap = std::max(request, candidate) - std::min(request, candidate);
      tables.cell[request][candidate] = name == "squared"    ? gap * gap
                                        : name == "absolute" ? gap
                                                             : std::popcount(request ^ candidate);
    }
  }
}

void ReadCells(const toml::node& node, Tables& tables) {
  if (node.is_string()) return ReadNamedCells(node, tables);
  const toml::array* rows = node.as_array();
  if (rows == nullptr || rows->size() != kLevels) {
    RefuseModel(node.source(), fmt::format("cell must have 16 rows, not {}", rows != nullptr ? rows->size() : 0));
  }
  for (std::size_t request = 0; request < kLevels; ++request) {
    const toml::array* row = (*rows)[request].as_array();
    if (row == nullptr || row->size() != kLevels) {
      RefuseModel((*rows)[request].source(), fmt::format("row {} of cell must have 16 numbers", request + 1));
    }
    for (std::size_t candidate = 0; candidate < kLevels; ++candidate) {
      tables.cell[request][candidate] = ReadCost((*row)[candidate], "each entry of cell");
    }
  }
}

Tables::Metric ReadFormula(const toml::table& formula, std::string_view name) {
  std::int64_t weight = 1;
  std::int64_t power = 1;
  std::int64_t cap = kMaxCost;
  for (const auto& [key, value] : formula) {
    std::int64_t* term = key == "weight" ? &weight : key == "power" ? &power : key == "cap" ? &cap : nullptr;
    if (term == nullptr) {
      RefuseModel(key.source(), fmt::format("unknown key {:?} in {}; use weight, power and cap", key.str(), name));
    }
    *term = ReadCost(value, fmt::format("{} of {}", key.str(), name));
  }
  Tables::Metric table{};
  for (int gap = 0; gap <= kMaxDifference; ++gap) {
    std::int64_t cost = std::min(weight, cap);
    // Sixteen factors of two or more reach any cap, and factors of 0 or 1 change nothing after the first.
    for (std::int64_t factor = 0; factor < std::min<std::int64_t>(power, 16); ++factor) {
      cost = std::min(cost * gap, cap);
    }
    table[kMaxDifference + gap] = table[kMaxDifference - gap] = static_cast<std::uint16_t>(cost);
  }
  return table;
}

Tables::Metric ReadMetric(const toml::node& node, std::string_view name) {
  if (const toml::table* formula = node.as_table()) return ReadFormula(*formula, name);
  Tables::Metric table{};
  const toml::array* costs = node.as_array();
  if (costs == nullptr || (costs->size() != kMaxDifference + 1 && costs->size() != table.size())) {
    RefuseModel(node.source(), fmt::format("{} must be 256 numbers, 511 numbers or {{ weight, power, cap }}{}", name,
                                           costs != nullptr ? fmt::format("; it has {} numbers", costs->size()) : ""));
  }
  const std::string what = fmt::format("each entry of {}", name);
  for (int position = 0; position < static_cast<int>(table.size()); ++position) {
    const int from = costs->size() == table.size() ? position : std::abs(position - kMaxDifference);
    table[position] = ReadCost((*costs)[from], what);
  }
  return table;
}

void ReadMetrics(const toml::node& node, Tables& tables) {
  if (!node.is_table()) RefuseModel(node.source(), "metrics must be a table: write [metrics]");
  for (const auto& [key, value] : *node.as_table()) {
    const auto* name = std::ranges::find(kMetricNames, key.str());
    if (name == kMetricNames.end()) {
      RefuseModel(key.source(),
                  fmt::format("unknown metric {:?}; the metrics are {}", key.str(), fmt::join(kMetricNames, ", ")));
    }
    tables.metrics[name - kMetricNames.begin()] = ReadMetric(value, *name);
  }
}

}  // namespace

bool Tables::CountsBits() const {
  for (unsigned pair = 0; pair < kLevels * kLevels; ++pair) {
    if (cell[pair / kLevels][pair % kLevels] != std::popcount(pair / kLevels ^ pair % kLevels)) return false;
  }
  return true;
}

std::shared_ptr<const Model> Model::Parse(std::string_view toml) {
  if (toml.size() > kMaxTextBytes) {
    throw Error(ErrorKind::kLimit,
                fmt::format("a model is at most {} bytes; this one has {}", kMaxTextBytes, toml.size()));
  }
  toml::table document;
  try {
    document = ParseToml(toml);
  } catch (const toml::parse_error& error) {
    RefuseModel(error.source(), fmt::format("not valid TOML: {}", error.description()));
  }
  auto model = std::make_shared<Model>();
  model->text = toml;
  for (const auto& [key, value] : document) {
    if (key == "cell") {
      ReadCells(value, model->tables);
    } else if (key == "metrics") {
      ReadMetrics(value, model->tables);
    } else {
      RefuseModel(key.source(), fmt::format("unknown key {:?}; a model has cell and [metrics]", key.str()));
    }
  }
  if (!document.contains("cell")) throw Error(ErrorKind::kInvalid, R"(model: cell is missing; try cell = "squared")");
  return model;
}

std::shared_ptr<const Model> Model::Default() { return Parse(embedded::kDefaultModel); }

}  // namespace glyphd
