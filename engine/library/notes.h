// Named byte strings that are kept with a library. They mean nothing to the engine, and lie outside the fingerprint.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/library/digest.h"

namespace glyphd {

inline constexpr std::size_t kMaxNotes = 100'000;
inline constexpr std::size_t kMaxNoteBytes = std::size_t{8} << 20U;
inline constexpr std::size_t kMaxBytesOfAllNotes = std::size_t{128} << 20U;

struct Note {
  std::string name;
  std::string bytes;
  Digest digest;
};

struct NoteNode;

// Copies share their storage, and the cost of a change grows with the logarithm of the number of notes.
class Notes {
 public:
  using ByName = std::map<std::string, std::string>;

  // In order of name. Like what Find gives, they last until this object is changed.
  [[nodiscard]] std::vector<const Note*> StartingWith(std::string_view prefix) const;
  // Null if there is none.
  [[nodiscard]] const Note* Find(std::string_view name) const;
  [[nodiscard]] bool Empty() const { return count_ == 0; }
  // 32 hexadecimal digits, by which files and dumps show that their notes are whole.
  [[nodiscard]] std::string Checksum() const { return digest_.Hex(); }
  [[nodiscard]] const Digest& GetDigest() const { return digest_; }

  // Empty bytes delete a note. Throws Error for a bad name or past a limit, having changed nothing.
  void Set(ByName changes);

 private:
  std::shared_ptr<const NoteNode> root_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
  Digest digest_;
};

}  // namespace glyphd
