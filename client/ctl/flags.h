// Kinds of flag, on top of CLI11. Only arguments.cpp includes this, since CLI11 is slow to compile.
#pragma once

#include <fmt/core.h>

#include <charconv>
#include <chrono>
#include <span>
#include <utility>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "client/ctl/console.h"

namespace glyphd::ctl {

// Leaves out CLI11's lists of what each flag needs and excludes, which drown the descriptions.
class PlainHelp final : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {  // NOLINT(readability-identifier-naming)
    return option->get_type_size() == 0 || option->get_type_name().empty() ? "" : " " + option->get_type_name();
  }
};

// Decimal only: left to itself, CLI11 reads 010 as eight.
template <class Number>
CLI::Option* AddNumber(CLI::App& command, const std::string& name, Number& to, std::uint64_t least, std::uint64_t most,
                       const std::string& help) {
  const auto store = [&to, name, least, most](const std::string& text) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || number < least || number > most) {
      throw UsageError(fmt::format("{} takes a whole number from {} to {}, not '{}'", name, least, most, text));
    }
    to = number;
  };
  return command.add_option_function<std::string>(name, store, help)->type_name("N");
}

template <class Duration>
CLI::Option* AddSeconds(CLI::App& command, const std::string& name, Duration& to, const char* help) {
  static constexpr double kLongestSeconds = 1e7;
  const auto store = [&to, name](const std::string& text) {
    double seconds = -1;
    if (std::from_chars(text.data(), text.data() + text.size(), seconds).ptr != text.data() + text.size() ||
        !(seconds >= 0 && seconds <= kLongestSeconds)) {
      throw UsageError(fmt::format("{} takes a number of seconds, not '{}'", name, text));
    }
    to = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  };
  const std::string with_default = fmt::format("{} (default {:g})", help, std::chrono::duration<double>(to).count());
  return command.add_option_function<std::string>(name, store, with_default)->type_name("SECONDS");
}

inline CLI::Option* AddText(CLI::App& command, const char* name, std::string& to, const char* kind, const char* help) {
  return command.add_option(name, to, help)->type_name(kind);
}

// CLI11 takes [a] for a list and ++ for a terminator, and forgets a -- once a subcommand has the values it requires.
// Labels and file names can be any of those, so they pass through it behind a mark.
inline void ParseLiterally(CLI::App& app, std::span<char*> argv) {
  static constexpr std::string_view kLiteralMark = "\x1F";
  std::vector<std::string> words;
  bool after_dashes = false;
  for (const std::string_view word : argv) {
    if (word == "--" && !std::exchange(after_dashes, true)) continue;
    words.emplace_back(after_dashes || word.starts_with('[') || word == "++" ? kLiteralMark : "").append(word);
  }
  std::vector<CLI::App*> commands = app.get_subcommands({});
  commands.push_back(&app);
  for (CLI::App* command : commands) {
    for (CLI::Option* option : command->get_options()) {
      option->transform([](const std::string& word) { return word.substr(word.starts_with(kLiteralMark) ? 1 : 0); });
    }
  }
  app.parse(std::vector(words.rbegin(), words.rend()));
}

}  // namespace glyphd::ctl
