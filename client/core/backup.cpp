// DUMP and RESTORE keep their progress in the connection, so each gets one of its own.
#include <istream>
#include <ostream>

#include "glyphd/client.h"

namespace glyphd::client {
namespace {

constexpr std::size_t kRestorePageBytes = 512 * 1024;

// A page that went on a new connection is refused as out of turn.
Reply CallInTurn(Client& own, Command<Reply> command) {
  try {
    return own.Call(std::move(command));
  } catch (const Error& error) {
    if (error.Kind() != ErrorKind::kOutOfTurn) throw;
    throw Error(ErrorKind::kConnection,
                "the connection was lost between two pages; nothing has changed, so run it again");
  }
}

}  // namespace

void Client::Dump(std::string_view library, std::ostream& out) {
  Client own(options_);
  std::int64_t page = 0;
  do {
    Command<Reply> command = Raw({"DUMP", library, std::to_string(page)});
    command.question = true;
    const Reply reply = CallInTurn(own, std::move(command));
    if (reply.items.size() != 2) throw Error(ErrorKind::kInvalid, "the reply to DUMP is not a page");
    page = reply.items[0].integer;
    if (!(out << reply.items[1].text)) throw Error(ErrorKind::kStorage, "cannot write the dump");
  } while (page != 0);
}

void Client::Restore(std::string_view library, std::istream& in, bool replace) {
  Client own(options_);
  std::string bytes(kRestorePageBytes, '\0');
  bool last = false;
  for (std::uint64_t page = 0; !last; ++page) {
    const auto size = in.read(bytes.data(), static_cast<std::streamsize>(bytes.size())).gcount();
    last = in.peek() == std::istream::traits_type::eof();
    if (in.bad()) throw Error(ErrorKind::kInvalid, "cannot read the dump");
    const std::string number = std::to_string(page);
    std::vector<std::string_view> words{"RESTORE", library, number, std::string_view(bytes).substr(0, size)};
    if (last) words.emplace_back("LAST");
    if (last && replace) words.emplace_back("REPLACE");
    Command<Reply> command = Raw(words);
    command.question = !last;
    CallInTurn(own, std::move(command));
  }
}

}  // namespace glyphd::client
