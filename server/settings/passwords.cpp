#include "server/settings/passwords.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <array>

namespace glyphd {
namespace {

// Hashes are compared, so that lengths stay secret too.
bool SamePassword(std::string_view guess, std::string_view password) {
  const auto hash = [](std::string_view text) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
    return digest;
  };
  return CRYPTO_memcmp(hash(guess).data(), hash(password).data(), SHA256_DIGEST_LENGTH) == 0;
}

}  // namespace

Role RoleOf(std::string_view password, const Settings& settings) {
  if (settings.password.empty()) return Role::kFull;
  if (password.empty()) return Role::kNone;
  const bool full = SamePassword(password, settings.password);
  const bool questions = SamePassword(password, settings.query_password);
  return full ? Role::kFull : questions ? Role::kQuestions : Role::kNone;
}

}  // namespace glyphd
