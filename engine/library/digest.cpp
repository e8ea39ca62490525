#include "engine/library/digest.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace glyphd {
namespace {

// SplitMix64's finaliser: one to one, and every input bit reaches every output bit.
std::uint64_t Scramble(std::uint64_t value) {
  value = (value ^ value >> 30U) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27U) * 0x94D049BB133111EB;
  return value ^ value >> 31U;
}

void Absorb(Digest& digest, std::uint64_t word) {
  digest.first = Scramble(digest.first ^ word) + 0x9E3779B97F4A7C15;
  digest.second = Scramble(digest.second + word) ^ digest.first;
}

void Absorb(Digest& digest, const void* bytes, std::size_t size) {
  Absorb(digest, size);
  for (std::size_t done = 0; done < size; done += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(bytes) + done, std::min<std::size_t>(8, size - done));
    Absorb(digest, word);
  }
}

}  // namespace

Digest& Digest::operator+=(const Digest& other) {
  first += other.first;
  second += other.second;
  return *this;
}

Digest& Digest::operator-=(const Digest& other) {
  first -= other.first;
  second -= other.second;
  return *this;
}

std::string Digest::Hex() const { return fmt::format("{:016x}{:016x}", first, second); }

Digest DigestOfText(std::string_view text) {
  Digest digest;
  Absorb(digest, text.data(), text.size());
  return digest;
}

Digest DigestOfModel(const Tables& tables, std::string_view encoder) {
  Digest digest{1, 2};
  Absorb(digest, &tables.cell, sizeof tables.cell);
  Absorb(digest, &tables.metrics, sizeof tables.metrics);
  Absorb(digest, encoder.data(), encoder.size());
  return digest;
}

Digest DigestOfEntry(std::uint32_t id, const Record& record, std::string_view label) {
  Digest digest{3, 4};
  Absorb(digest, id);
  Absorb(digest, &record, offsetof(Record, bound));
  Absorb(digest, label.data(), label.size());
  return digest;
}

Digest DigestOfNote(std::string_view name, std::string_view bytes) {
  Digest digest{5, 6};
  Absorb(digest, name.data(), name.size());
  Absorb(digest, bytes.data(), bytes.size());
  return digest;
}

}  // namespace glyphd
