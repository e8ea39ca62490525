// Little-endian fields, one after another: the stuff of dumps, library files and job messages.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "glyphd/error.h"

namespace glyphd {

template <typename T>
concept Field = std::has_unique_object_representations_v<T>;

template <Field T>
void AppendField(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// A u32 length, then the bytes.
inline void AppendSized(std::string& bytes, std::string_view value) {
  AppendField(bytes, static_cast<std::uint32_t>(value.size()));
  bytes += value;
}

// Borrows its bytes, and throws Error (kInvalid) on reading past their end.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] std::string_view Rest() const { return rest_; }

  std::string_view TakeBytes(std::size_t count) {
    if (count > rest_.size()) throw Error(ErrorKind::kInvalid, "it is cut off");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <Field T>
  T Take() {
    T value;
    const std::string_view bytes = TakeBytes(sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  std::string_view TakeSized() { return TakeBytes(Take<std::uint32_t>()); }

 private:
  std::string_view rest_;
};

}  // namespace glyphd
