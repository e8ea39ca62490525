// The 128-bit hashes behind a library's fingerprint and its notes. They are stored, so they must never change.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/model/model.h"

namespace glyphd {

// Two 64-bit lanes that add and subtract on their own, so that a sum can follow each change of an entry.
struct Digest {
  std::uint64_t first = 0;
  std::uint64_t second = 0;

  Digest& operator+=(const Digest& other);
  Digest& operator-=(const Digest& other);
  [[nodiscard]] std::string Hex() const;
};

Digest DigestOfText(std::string_view text);
Digest DigestOfModel(const Tables& tables, std::string_view encoder);
Digest DigestOfEntry(std::uint32_t id, const Record& record, std::string_view label);
Digest DigestOfNote(std::string_view name, std::string_view bytes);

}  // namespace glyphd
