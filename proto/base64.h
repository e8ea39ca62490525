// Base64 in its usual alphabet.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <boost/beast/core/detail/base64.hpp>

namespace glyphd {

inline std::string ToBase64(std::string_view bytes) {
  std::string letters(boost::beast::detail::base64::encoded_size(bytes.size()), '\0');
  boost::beast::detail::base64::encode(letters.data(), bytes.data(), bytes.size());
  return letters;
}

// Passes over white space, and stops at any other letter that is not base64.
inline std::string FromBase64(std::string letters) {
  std::erase_if(letters, [](unsigned char letter) { return letter <= ' '; });
  std::string bytes(letters.size(), '\0');
  bytes.resize(boost::beast::detail::base64::decode(bytes.data(), letters.data(), letters.size()).first);
  return bytes;
}

}  // namespace glyphd
