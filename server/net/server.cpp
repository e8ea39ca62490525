#include "server/net/server.h"

#include <fcntl.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>
#include <list>
#include <set>
#include <thread>
#include <utility>

// Boost 1.81's coroutines use <utility> without including it.
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "engine/model/out_of_memory.h"
#include "server/net/connection.h"
#include "server/net/listener.h"

namespace glyphd {

using Watched = boost::asio::posix::basic_stream_descriptor<boost::asio::io_context::executor_type>;

// A connection on the event loop. It lives as long as its owner, or one of its waits, holds it.
class Link : public std::enable_shared_from_this<Link> {
 public:
  Link(boost::asio::io_context& loop, Accepted accepted, const TlsContext& tls, Hub& hub,
       std::function<void(const std::shared_ptr<Link>&)> closed)
      : socket_(loop, accepted.socket.Get()), timer_(loop), closed_(std::move(closed)) {
    const int socket = accepted.socket.Release();
    connection_.emplace(socket, tls, hub, std::move(accepted.address), [this] { Pump(false); });
  }

  void Pump(bool may_read) {
    if (!connection_) return;
    Connection::Next next{.closed = true};
    try {
      next = connection_->Pump(may_read);
    } catch (const std::exception& error) {
      spdlog::error("closed the connection of {}: {}", connection_->GetDispatcher().GetSession().address, error.what());
    }
    if (next.closed) return Close();
    if (next.at_once && !std::exchange(posted_, true)) boost::asio::post(socket_.get_executor(), Resume(posted_));
    if (next.readable && !std::exchange(reading_, true)) socket_.async_wait(Watched::wait_read, Resume(reading_));
    if (next.writable && !std::exchange(writing_, true)) socket_.async_wait(Watched::wait_write, Resume(writing_));
    if (next.watch_for_reset && !std::exchange(watching_, true)) {
      socket_.async_wait(Watched::wait_error,
                         [self = shared_from_this()](boost::system::error_code) { self->CloseIfReset(); });
    }
    if (next.time < alarm_) {
      timer_.expires_at(alarm_ = next.time);
      timer_.async_wait([self = shared_from_this()](boost::system::error_code replaced) {
        if (replaced) return;
        self->alarm_ = Connection::Clock::time_point::max();
        self->Pump(true);
      });
    }
  }

  void Abandon() {
    if (connection_) connection_->GetDispatcher().Abandon();
    Pump(false);
    if (connection_) Close();
  }

 private:
  struct Resumer {
    std::shared_ptr<Link> link;
    bool* waiting;

    void operator()(boost::system::error_code /*cancelled*/ = {}) const {
      *waiting = false;
      link->Pump(true);
    }
  };

  Resumer Resume(bool& waiting) { return {shared_from_this(), &waiting}; }

  // A client that has only ended its output is not hung up, and still gets its replies.
  void CloseIfReset() {
    if (!connection_ || !connection_->GetDispatcher().GetSession().replies.Waiting()) return;
    if (pollfd state{.fd = socket_.native_handle()}; poll(&state, 1, 0) > 0) Close();
  }

  void Close() {
    connection_.reset();
    boost::system::error_code ignored;
    std::ignore = socket_.close(ignored);
    timer_.cancel();
    closed_(shared_from_this());
  }

  Watched socket_;
  boost::asio::steady_timer timer_;
  std::function<void(const std::shared_ptr<Link>&)> closed_;
  std::optional<Connection> connection_;
  Connection::Clock::time_point alarm_ = Connection::Clock::time_point::max();
  bool posted_ = false;
  bool reading_ = false;
  bool writing_ = false;
  bool watching_ = false;
};

namespace {

// Connections leave some descriptors to libraries' files, the dashboard and the OpenCL driver.
std::size_t DescriptorsForConnections() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur - std::min<rlim_t>(limit.rlim_cur / 4, 256);
}

Descriptor SpareDescriptor() { return Descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC)); }

}  // namespace

class Server::State {
 public:
  State(const Settings& settings, TlsContext tls) : tls_(std::move(tls)) {
    if (settings.port != 0)
      listeners_.push_back({Watched(loop_, ListenOnTcp(settings.bind, settings.port).Release()), true});
    if (settings.unix_path.empty()) return;
    listeners_.push_back({Watched(loop_, ListenOnUnix(settings.unix_path).Release()), false});
    socket_file_ = settings.unix_path;
  }

  ~State() { RemoveSocketFile(); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void Start(Context context) {
    hub_.emplace(
        std::move(context),
        Hub::Threads{.wake = [this] { boost::asio::post(loop_, [this] { Deliver(); }); },
                     .write = [this](std::function<void()> write) { boost::asio::post(writer_, std::move(write)); }});
    for (Listener& listener : listeners_) boost::asio::co_spawn(loop_, Listen(listener), boost::asio::detached);
    thread_ = std::thread([this] {
      const auto running = boost::asio::make_work_guard(loop_);
      while (ErrorOf([this] { loop_.run(); })) {
        spdlog::error("the network thread ran out of memory");
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        ErrorOf([this] { Deliver(); });
      }
    });
  }

  void Apply(std::shared_ptr<const Settings> settings, TlsContext tls) {
    boost::asio::post(loop_, [this, settings = std::move(settings), tls = std::move(tls)] {
      hub_->GetContext().settings = settings;
      tls_ = tls;
    });
  }

  bool Stop(std::chrono::steady_clock::time_point deadline) {
    boost::asio::post(loop_, [this, deadline] { Drain(deadline); });
    thread_.join();
    if (!cut_short_) writer_.join();
    return !cut_short_;
  }

 private:
  struct Listener {
    Watched socket;
    bool tcp;
  };

  boost::asio::awaitable<void> Listen(Listener& listener) {
    boost::asio::steady_timer pause(loop_);
    while (listener.socket.is_open()) {
      co_await listener.socket.async_wait(Watched::wait_read, boost::asio::use_awaitable);
      if (!listener.socket.is_open() || AcceptSome(listener)) continue;
      pause.expires_after(std::chrono::milliseconds(50));
      co_await pause.async_wait(boost::asio::use_awaitable);
    }
  }

  // Returns false where trying again at once would only spin.
  bool AcceptSome(Listener& listener) {
    for (int turn = 0; turn < 64; ++turn) {
      if (spare_.Get() < 0) spare_ = SpareDescriptor();
      Accepted accepted = AcceptFrom(listener.socket.native_handle());
      const bool starved = accepted.socket.Get() < 0 && (errno == EMFILE || errno == ENFILE);
      if (starved) {
        spare_ = Descriptor();  // Its number serves to tell the client why
        accepted = AcceptFrom(listener.socket.native_handle());
      }
      if (accepted.socket.Get() < 0) return errno == EAGAIN || errno == ECONNABORTED;
      if (const std::size_t most = hub_->GetSettings().max_connections; links_.size() >= most) {
        TurnAway(accepted, listener,
                 fmt::format("too many connections: close some, or raise max_connections from {}", most));
      } else if (starved || links_.size() >= DescriptorsForConnections()) {
        TurnAway(accepted, listener, "too many connections for the daemon's file descriptors: raise its ulimit -n");
      } else {
        Welcome(std::move(accepted), listener);
      }
    }
    return true;
  }

  void TurnAway(const Accepted& accepted, const Listener& listener, const std::string& reason) {
    if (!std::exchange(turning_away_, true)) spdlog::warn("turned {} away: {}", accepted.address, reason);
    hub_->GetContext().telemetry.RecordConnectionRefused();
    if (listener.tcp && tls_) return;
    ReplyWriter reply;
    reply.Failure({ErrorKind::kLimit, reason});
    Transport transport(accepted.socket.Get(), nullptr);
    transport.Write(std::array{reply.Bytes()});
    transport.Discard();
  }

  void Welcome(Accepted accepted, const Listener& listener) try {
    const auto closed = [this](const std::shared_ptr<Link>& link) {
      links_.erase(link);
      StopIfDrained();
    };
    const auto link = std::make_shared<Link>(loop_, std::move(accepted), listener.tcp ? tls_ : nullptr, *hub_, closed);
    links_.insert(link);
    turning_away_ = false;
    link->Pump(true);
  } catch (const std::exception& error) {
    spdlog::error("could not take a connection: {}", error.what());
  }

  void Deliver() {
    hub_->Deliver();
    StopIfDrained();
  }

  void Drain(std::chrono::steady_clock::time_point deadline) {
    hub_->GetContext().stopping = true;
    for (Listener& listener : listeners_) {
      AcceptSome(listener);  // Those already connected get SHUTDOWN instead of a reset
      listener.socket.close();
    }
    RemoveSocketFile();
    for (const auto& link : std::set(links_)) link->Pump(true);
    deadline_.expires_at(deadline);
    deadline_.async_wait([this](boost::system::error_code /*cancelled*/) {
      cut_short_ = true;
      for (const auto& link : std::set(links_)) link->Abandon();
      loop_.stop();
    });
    StopIfDrained();
  }

  void StopIfDrained() {
    if (hub_->GetContext().stopping && links_.empty() && !hub_->ChangesPending()) loop_.stop();
  }

  void RemoveSocketFile() {
    if (!socket_file_.empty()) unlink(std::exchange(socket_file_, {}).c_str());
  }

  boost::asio::io_context loop_{1};
  std::optional<Hub> hub_;
  TlsContext tls_;
  std::list<Listener> listeners_;
  std::string socket_file_;
  Descriptor spare_ = SpareDescriptor();
  std::set<std::shared_ptr<Link>> links_;
  boost::asio::steady_timer deadline_{loop_};
  bool turning_away_ = false;
  bool cut_short_ = false;
  boost::asio::thread_pool writer_{1};  // Of large replies
  std::thread thread_;
};

Server::Server(const Settings& settings, TlsContext tls) : state_(std::make_unique<State>(settings, std::move(tls))) {}
Server::~Server() = default;

void Server::Start(Context context) { state_->Start(std::move(context)); }
void Server::Apply(std::shared_ptr<const Settings> settings, TlsContext tls) {
  state_->Apply(std::move(settings), std::move(tls));
}
bool Server::Stop(std::chrono::steady_clock::time_point deadline) { return state_->Stop(deadline); }

}  // namespace glyphd
