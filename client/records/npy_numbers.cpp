#include <bit>

#include "client/records/record_files.h"

namespace glyphd {

// A type reads like '<f4', quotes included: byte order, kind, size.
bool HoldsNumbers(const NpyHeader& header) {
  if (header.type.size() != 5 || header.item_bytes == 0 || header.item_bytes > 8) return false;
  const char kind = header.type[2];
  return kind == 'b' || kind == 'u' || kind == 'i' || (kind == 'f' && header.item_bytes >= 4);
}

std::vector<double> ToNumbers(const NpyHeader& header, std::span<const std::uint8_t> bytes) {
  const bool big_endian = header.type[1] == '>';
  const char kind = header.type[2];
  const std::size_t size = header.item_bytes;
  const std::size_t spare_bits = 64 - 8 * size;
  std::vector<double> numbers(bytes.size() / size);
  for (std::size_t item = 0; item < numbers.size(); ++item) {
    std::uint64_t bits = 0;
    for (std::size_t byte = 0; byte < size; ++byte) {
      bits = bits << 8U | bytes[item * size + (big_endian ? byte : size - 1 - byte)];
    }
    if (kind == 'f') {
      numbers[item] = size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
    } else if (kind == 'i') {
      numbers[item] = static_cast<double>(static_cast<std::int64_t>(bits << spare_bits) >> spare_bits);
    } else {
      numbers[item] = static_cast<double>(bits);
    }
  }
  return numbers;
}

}  // namespace glyphd
