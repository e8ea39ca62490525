// The certificate and key that both ports use.
#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;  // NOLINT(readability-identifier-naming)

namespace glyphd {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

// Null for an empty `certificate_file`. Throws Error where the files cannot be used.
TlsContext LoadTlsContext(const std::string& certificate_file, const std::string& key_file);

// Why this thread's last call of OpenSSL failed.
std::string TakeTlsReason();

}  // namespace glyphd
