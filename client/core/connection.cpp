// The thread that carries out a CallQueue's decisions.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <thread>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "client/core/call_queue.h"
#include "client/core/link.h"
#include "client/core/reply_parser.h"
#include "glyphd/client.h"

namespace glyphd::client {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kLongestAttemptGap{50};
constexpr std::chrono::milliseconds kLeastTimeToOpen{1000};
// Stands in for longer waits, which would overflow the clock.
constexpr std::chrono::milliseconds kForever = std::chrono::years(10);

std::optional<asio::ssl::context> MakeTlsContext(const Options& options) {
  if (!options.tls) return std::nullopt;
  try {
    asio::ssl::context context(asio::ssl::context::tls_client);
    SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
    context.set_verify_mode(asio::ssl::verify_peer);
    options.tls_ca_file.empty() ? context.set_default_verify_paths() : context.load_verify_file(options.tls_ca_file);
    return context;
  } catch (const boost::system::system_error&) {
    throw Error(ErrorKind::kInvalid, fmt::format("cannot read PEM certificates from {}", options.tls_ca_file));
  }
}

// Such as "glyphctl:4711", by which the daemon's operator can tell who this is.
std::string ProcessName() {
  std::string name = std::string(program_invocation_short_name).substr(0, 64);
  std::ranges::replace_if(name, [](char each) { return each <= ' ' || each > '~'; }, '_');
  return fmt::format("{}:{}", name, getpid());
}

std::string CauseOf(const boost::system::error_code& code) {
  if (code == asio::error::eof || code == asio::ssl::error::stream_truncated) return "it closed the connection";
  return code == asio::error::operation_aborted ? "it did not answer in time" : code.message();
}

}  // namespace

class Client::Connection {
 public:
  explicit Connection(const Options& options)
      : options_(options), address_(Address::Parse(options.address)), tls_(MakeTlsContext(options)) {}

  ~Connection() {
    io_.stop();
    thread_.join();
    do {
      queue_.FailAll(Error(ErrorKind::kConnection, "the client was destroyed before the answer came"));
    } while (EmptyInbox());
  }

  void Start(Request request, Callback done) {
    const auto deadline = SteadyClock::now() + std::min(request.timeout.value_or(options_.timeout), kForever);
    const std::scoped_lock lock(inbox_mutex_);
    inbox_.push_back({std::move(request), std::move(done), deadline});
    if (inbox_.size() > 1) return;
    asio::post(io_, [this] {
      EmptyInbox();
      Advance();
    });
  }

 private:
  struct Arrival {
    Request request;
    Callback done;
    CallQueue::Time deadline;
  };

  bool EmptyInbox() {
    taken_.clear();
    {
      const std::scoped_lock lock(inbox_mutex_);
      taken_.swap(inbox_);
    }
    for (Arrival& each : taken_) queue_.Add(std::move(each.request), std::move(each.done), each.deadline);
    return !taken_.empty();
  }

  // Runs after every event.
  void Advance() {
    const auto now = SteadyClock::now();
    queue_.Expire(now);
    if (link_ && (greeted_ ? queue_.ConnectionSpent() : !queue_.HasUnsent())) link_->Close();
    if (!serving_ && queue_.HasUnsent()) {
      serving_ = true;
      asio::co_spawn(io_, Serve(), asio::detached);
    }
    if (greeted_ && !writing_ && !link_->Closed()) {
      std::string bytes = std::move(spare_bytes_);
      bytes.clear();
      queue_.TakeWritable(now, bytes);
      writing_ = !bytes.empty();
      if (writing_) asio::co_spawn(io_, Write(link_, std::move(bytes)), asio::detached);
    }
    if (const auto time = queue_.NextAlarm(now); time < alarm_time_) SetAlarm(time);
  }

  void SetAlarm(CallQueue::Time time) {
    alarm_.expires_at(alarm_time_ = time);
    alarm_.async_wait([this](const boost::system::error_code& cancelled) {
      if (cancelled) return;
      alarm_time_ = CallQueue::Time::max();
      Advance();
    });
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): a coroutine must own what it uses
  asio::awaitable<void> Write(std::shared_ptr<Link> link, std::string bytes) {
    try {
      co_await link->Write(bytes);
    } catch (const boost::system::system_error&) {
      co_return;  // Reading fails too, but only after the daemon's last words.
    }
    if (link != link_) co_return;
    spare_bytes_ = std::move(bytes);
    writing_ = false;
    Advance();
  }

  // The life of one connection.
  asio::awaitable<void> Serve() {
    try {
      co_await Connect();
      if (greeted_) co_await ReadReplies();
    } catch (const Error& error) {
      queue_.FailAll(
          Error(error.Kind(), fmt::format("cannot use the daemon at {}: {}", options_.address, error.what())));
    } catch (const boost::system::system_error& failure) {
      queue_.OnLost(fmt::format("lost the daemon at {}: {}", options_.address, CauseOf(failure.code())));
    } catch (const std::exception& failure) {
      queue_.FailAll(Error(ErrorKind::kConnection, failure.what()));
    }
    if (link_) std::exchange(link_, nullptr)->Close();
    serving_ = greeted_ = writing_ = false;
    Advance();
  }

  asio::awaitable<void> ReadReplies() {
    for (ReplyParser parser;;) {
      Advance();
      std::string_view bytes = co_await link_->Read();
      const auto now = SteadyClock::now();
      while (std::optional<Reply> reply = parser.Next(bytes)) queue_.OnReply(std::move(*reply), now);
    }
  }

  // Tries until a daemon has answered, nothing waits for one, or connect_wait is over.
  asio::awaitable<void> Connect() {
    const auto wait = std::min(options_.connect_wait, kForever);
    const auto give_up = SteadyClock::now() + wait;
    asio::steady_timer timer(io_);
    for (std::chrono::milliseconds gap{1}; queue_.HasUnsent(); gap = std::min(2 * gap, kLongestAttemptGap)) {
      link_ = std::make_shared<Link>(io_.get_executor());
      timer.expires_after(std::max(wait, kLeastTimeToOpen));
      timer.async_wait([link = link_](const boost::system::error_code& cancelled) {
        if (!cancelled) link->Close();
      });
      std::string cause;
      bool opened = false;
      try {
        co_await link_->Open(address_, tls_ ? &*tls_ : nullptr);
        opened = true;
        timer.cancel();
        cause = co_await Greet();
        if (greeted_) co_return;
      } catch (const boost::system::system_error& failure) {
        cause = CauseOf(failure.code()) + (opened && !tls_ && address_.path.empty() ? " (does it need TLS?)" : "");
      }
      link_->Close();
      if (SteadyClock::now() >= give_up) {
        queue_.FailAll(Error(ErrorKind::kConnection, fmt::format("no daemon at {}: {}", options_.address, cause)));
        co_return;
      }
      timer.expires_after(gap);
      co_await timer.async_wait(asio::use_awaitable);
    }
  }

  // A proxy accepts connections for a daemon that is gone, so no change is risked before one has spoken.
  // Sets greeted_, or returns why another attempt is needed.
  asio::awaitable<std::string> Greet() {
    const Request hello = options_.password.empty()
                              ? Raw({"HELLO", "2", "SETNAME", ProcessName()})
                              : Raw({"HELLO", "2", "AUTH", "default", options_.password, "SETNAME", ProcessName()});
    co_await link_->Write(hello.bytes);
    std::optional<Reply> reply;
    for (ReplyParser parser; !reply;) {
      std::string_view bytes = co_await link_->Read();
      reply = parser.Next(bytes);
    }
    greeted_ = reply->type != Reply::Type::kError;
    if (greeted_) co_return std::string();
    const ErrorKind kind = Error::FromReply(reply->text).Kind();
    if (kind == ErrorKind::kShutdown || kind == ErrorKind::kLimit || kind == ErrorKind::kBusy) co_return reply->text;
    throw Error::FromReply(reply->text);
  }

  const Options options_;
  const Address address_;
  std::optional<asio::ssl::context> tls_;

  std::mutex inbox_mutex_;
  std::vector<Arrival> inbox_;

  // The rest belongs to the thread.
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{io_.get_executor()};
  asio::steady_timer alarm_{io_};
  CallQueue::Time alarm_time_ = CallQueue::Time::max();
  std::vector<Arrival> taken_;
  CallQueue queue_;
  std::shared_ptr<Link> link_;
  std::string spare_bytes_;
  bool serving_ = false;
  bool greeted_ = false;
  bool writing_ = false;
  std::thread thread_{[this] { io_.run(); }};
};

Client::Client(Options options) : options_(std::move(options)), connection_(std::make_unique<Connection>(options_)) {}

Client::~Client() = default;

void Client::Start(Request request, Callback done) { connection_->Start(std::move(request), std::move(done)); }

}  // namespace glyphd::client
