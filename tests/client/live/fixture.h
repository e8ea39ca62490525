// A library of distinct records on the daemon that GLYPHD_SERVER names.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "glyphd/client.h"

namespace glyphd::client {

class Live : public testing::Test {
 protected:
  static constexpr std::uint32_t kEntries = 16;

  // Under "absolute", Shade(a) against Shade(b) scores |a - b|.
  static Record Shade(unsigned level) {
    Record record;
    record.SetLevel(0, level % kEntries);
    return record;
  }

  static Options Address() {
    const char* address = std::getenv("GLYPHD_SERVER");
    return {.address = address == nullptr ? "" : address};
  }

  template <class Action>
  static std::string FailureOf(Action action) try {
    action();
    return "none";
  } catch (const Error& error) {
    return std::string(Name(error.Kind()));
  }

  void SetUp() override {
    std::vector<std::string> labels;
    for (unsigned level = 0; level < kEntries; ++level) {
      records.push_back(Shade(level));
      labels.emplace_back(level < kEntries / 2 ? "light" : "dark");
    }
    client.Call(Create("shades", "cell = 'absolute'", "by-hand"));
    ASSERT_EQ(client.Call(Add("shades", records, labels)), 0U);
  }

  void TearDown() override { client.Call(Drop("shades")); }

  Client client{Address()};
  std::vector<Record> records;
};

}  // namespace glyphd::client
