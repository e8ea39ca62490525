// The one exception type that glyphd's libraries throw.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace glyphd {

// Later releases may add kinds.
enum class ErrorKind {
  kInvalid,     // ERR: a bad argument or file
  kNoLibrary,   // NOLIBRARY
  kChanged,     // CHANGED: the library does not have the fingerprint or revision asked for
  kNoAuth,      // NOAUTH
  kWrongPass,   // WRONGPASS
  kNoPerm,      // NOPERM
  kReadOnly,    // READONLY
  kStorage,     // STORAGE: a full disk or a damaged library
  kLimit,       // LIMIT: a command or reply is too large, or memory has run out
  kBusy,        // BUSY: safe to retry
  kShutdown,    // SHUTDOWN: safe to retry
  kDevice,      // DEVICE: OpenCL failed. The daemon recovers on the host, so clients never see it
  kConnection,  // CONNECTION: raised by clients when the daemon cannot be reached, or does not answer in time
  kOutOfTurn,   // OUTOFTURN: a page of DUMP or RESTORE is not this connection's next; start again at page 0
};

// The word that starts an error reply of this kind, such as "NOLIBRARY".
std::string_view Name(ErrorKind kind);

// what() names the cause and what to mend, without the kind's word.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  // From the text of an error reply, such as "NOLIBRARY no library named x". An unknown word gives kInvalid.
  static Error FromReply(std::string_view text);

  [[nodiscard]] ErrorKind Kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace glyphd
