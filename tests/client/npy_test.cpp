#include "proto/npy.h"

#include <gtest/gtest.h>

#include <random>

#include "glyphd/error.h"

namespace glyphd {
namespace {

std::string NpyWith(std::string_view dictionary) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size()) + '\0' + std::string(dictionary);
}

std::string NpyRefusal(std::string_view bytes) try {
  ParseNpyHeader(bytes);
  return "accepted";
} catch (const Error& error) {
  return error.what();
}

TEST(NpyHeader, ComesBackAsItWasWritten) {
  const std::vector<std::uint64_t> shape{78000, 5};
  const std::string bytes = FormatNpyHeader(kNpyResult, shape);
  const NpyHeader header = ParseNpyHeader(bytes);
  EXPECT_EQ(header.type, kNpyResult);
  EXPECT_EQ(header.shape, shape);
  EXPECT_EQ(header.row_bytes, 40U);
  EXPECT_EQ(header.data_offset, bytes.size());
  EXPECT_EQ(bytes.size() % 64, 0U);
  EXPECT_EQ(FormatNpyHeader(kNpyResult, std::vector<std::uint64_t>{0, 5}).size(), bytes.size());
}

TEST(NpyHeader, MayBeSpelledAsOtherWritersSpellIt) {
  const NpyHeader header = ParseNpyHeader(NpyWith(R"({"shape":(3L,32L),"fortran_order":True,"descr":"<u1"})"));
  EXPECT_EQ(header.type, kNpyUint8);
  EXPECT_EQ(header.shape, (std::vector<std::uint64_t>{3, 32}));
  EXPECT_TRUE(header.fortran_order);
}

TEST(NpyHeader, IsRefusedWhereverItIsCutOff) {
  const std::string bytes = FormatNpyHeader(kNpyRecord, std::vector<std::uint64_t>{9});
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_EQ(NpyRefusal(bytes.substr(0, size)), "cut off inside its .npy header") << size;
  }
}

TEST(NpyHeader, RefusesAShapeThatOverflows) {
  EXPECT_EQ(NpyRefusal(NpyWith("{'descr': '|u1', 'fortran_order': False, 'shape': (4294967296, 4294967296)}")),
            "damaged .npy header: its shape is impossibly large");
  EXPECT_EQ(NpyRefusal(NpyWith("{'descr': '|u1', 'fortran_order': False, 'shape': (-1,)}")),
            "damaged .npy header: its shape is not a list of sizes");
}

TEST(NpyHeader, StaysWithinItsBytesWhenDamaged) {
  const std::string good = FormatNpyHeader(kNpyRecord, std::vector<std::uint64_t>{9});
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = good;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    if (NpyRefusal(bytes) != "accepted") {
      ++refused;
    } else {
      EXPECT_LE(ParseNpyHeader(bytes).data_offset, bytes.size());
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace glyphd
