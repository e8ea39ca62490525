// Talks to a glyphd daemon. For Asio's coroutines and completion tokens, see async_client.h.
//
//   glyphd::client::Client client({.address = "127.0.0.1:7878"});
//   std::vector<glyphd::Result> results = client.Call(glyphd::client::Score("book", records));
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <future>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "glyphd/commands.h"
#include "glyphd/error.h"

namespace glyphd::client {

struct Options {
  std::string address = "127.0.0.1:7878";  // HOST:PORT, [IPv6]:PORT, or the path of a Unix socket
  std::string password;
  bool tls = false;
  std::string tls_ca_file;  // Whom to trust, as PEM; empty for the system's authorities. The host's name is checked
  std::chrono::milliseconds connect_wait{5'000};  // How long to keep trying a daemon that cannot be reached
  std::chrono::milliseconds timeout{120'000};     // For each command, retries included
};

// Whatever carries commands to a daemon and brings the replies back.
class Channel {
 public:
  using Callback = std::function<void(std::exception_ptr, Reply&&)>;

  virtual ~Channel() = default;

  // Calls `done` once, with an Error or with the reply, on a thread of the channel's. There it must neither throw nor
  // wait for this channel.
  virtual void Start(Request request, Callback done) = 0;

  // Waits for the answer.
  template <class Value>
  Value Call(Command<Value> command) {
    return Send(std::move(command)).get();
  }

  // Returns at once, so that one thread can have many commands under way.
  template <class Value>
  std::future<Value> Send(Command<Value> command) {
    auto promise = std::make_shared<std::promise<Value>>();
    std::future<Value> future = promise->get_future();
    Callback fulfil = [promise, decode = command.decode](const std::exception_ptr& error, Reply&& reply) {
      try {
        error ? promise->set_exception(error) : promise->set_value(decode(std::move(reply)));
      } catch (...) {
        promise->set_exception(std::current_exception());
      }
    };
    Start(std::move(command), std::move(fulfil));
    return future;
  }

  // Short for Call(client::Score(...)).
  Result Score(std::string_view library, const Record& record, const Filter& filter = {}) {
    return Call(client::Score(library, record, filter));
  }
};

// One connection, opened on first use and again when lost, and one thread that serves it.
//
// Any number of threads may share a Client: commands that wait together are written together, and take effect in the
// order given. A question is sent again after BUSY, SHUTDOWN or a lost connection; a change only after SHUTDOWN, which
// says that it had no effect. Every failure is an Error: the daemon's, or kConnection.
class Client final : public Channel {
 public:
  // Throws Error (kInvalid) for a malformed address or an unreadable tls_ca_file.
  explicit Client(Options options = {});
  // Fails the commands that are still unanswered.
  ~Client() override;
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  void Start(Request request, Callback done) override;

  // Writes one version of a whole library to `out`.
  void Dump(std::string_view library, std::ostream& out);
  // Makes a library from a dump, all or nothing. With `replace`, it takes the place of one of that name in one step.
  void Restore(std::string_view library, std::istream& in, bool replace = false);

 private:
  class Connection;

  Options options_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace glyphd::client
