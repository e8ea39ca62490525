#include "server/settings/tls.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <cstring>

#include "glyphd/error.h"

namespace glyphd {

std::string TakeTlsReason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::strerror(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason == nullptr ? "no reason given" : reason;
}

TlsContext LoadTlsContext(const std::string& certificate_file, const std::string& key_file) {
  if (certificate_file.empty()) return nullptr;
  const auto require = [](bool holds, std::string_view setting, const std::string& file) {
    if (!holds) throw Error(ErrorKind::kInvalid, fmt::format("cannot use {} {}: {}", setting, file, TakeTlsReason()));
  };
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  require(context != nullptr, "tls_cert", certificate_file);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context.get(),
                   SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
  // Otherwise an encrypted key would make OpenSSL ask at the terminal.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  require(SSL_CTX_use_certificate_chain_file(context.get(), certificate_file.c_str()) == 1, "tls_cert",
          certificate_file);
  require(SSL_CTX_use_PrivateKey_file(context.get(), key_file.c_str(), SSL_FILETYPE_PEM) == 1, "tls_key", key_file);
  require(SSL_CTX_check_private_key(context.get()) == 1, "tls_key", key_file);
  return context;
}

}  // namespace glyphd
