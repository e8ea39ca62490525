#include "server/net/server.h"

#include <fcntl.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <list>
#include <thread>
#include <utility>

#include "engine/model/cores.h"
#include "engine/model/out_of_memory.h"
#include "server/net/loop.h"

namespace glyphd {
namespace {

// Connections leave some descriptors to libraries' files, the dashboard and the OpenCL driver.
std::size_t DescriptorsForConnections() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur - std::min<rlim_t>(limit.rlim_cur / 4, 256);
}

Descriptor SpareDescriptor() { return Descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC)); }

// The other half of the cores is left for launches, and for callers on the same machine.
std::size_t LoopsFor(const Settings& settings) {
  return settings.event_loops != 0 ? settings.event_loops : std::clamp<std::size_t>(UsableCores() / 2, 1, 8);
}

}  // namespace

class Server::State {
 public:
  State(const Settings& settings, TlsContext tls) : tls_(std::move(tls)) {
    if (settings.port != 0) listeners_.push_back({ListenOnTcp(settings.bind, settings.port), true});
    if (settings.unix_path.empty()) return;
    listeners_.push_back({ListenOnUnix(settings.unix_path), false});
    socket_file_ = settings.unix_path;
  }

  ~State() { RemoveSocketFile(); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void Start(const Context& context) {
    telemetry_ = &context.telemetry;
    peers_.write = [this](std::function<void()> write) { boost::asio::post(writer_, std::move(write)); };
    while (loops_.size() < LoopsFor(*context.settings)) loops_.emplace_back(context, peers_);
    const Lock lock(mutex_);
    settings_ = context.settings;
    thread_ = std::thread([this] { Listen(); });
  }

  void Apply(std::shared_ptr<const Settings> settings, TlsContext tls) {
    for (Loop& loop : loops_) loop.Apply(settings);
    const Lock lock(mutex_);
    settings_ = std::move(settings);
    tls_ = std::move(tls);
  }

  bool Stop(std::chrono::steady_clock::time_point deadline) {
    eventfd_write(stop_.Get(), 1);
    thread_.join();
    listeners_.clear();
    RemoveSocketFile();
    for (Loop& loop : loops_) loop.Drain(deadline);
    bool whole = true;
    for (Loop& loop : loops_) whole &= loop.Join();
    if (whole) writer_.join();
    return whole;
  }

 private:
  struct Listener {
    Descriptor socket;
    bool tcp;
  };

  // It accepts once more when it is stopped, so that those already connected get SHUTDOWN instead of a reset.
  void Listen() {
    std::array<pollfd, 3> watched{{{stop_.Get(), POLLIN}}};
    for (std::size_t count = 1; const Listener& listener : listeners_)
      watched[count++] = {listener.socket.Get(), POLLIN};
    while (watched[0].revents == 0) {
      poll(watched.data(), 1 + listeners_.size(), -1);
      bool rests = false;
      for (const Listener& listener : listeners_) {
        if (const auto error = ErrorOf([&] { rests |= !AcceptSome(listener); })) {
          spdlog::error("could not take a connection: {}", error->what());
        }
      }
      if (rests) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  // Returns false where trying again at once would only spin.
  bool AcceptSome(const Listener& listener) {
    const Lock lock(mutex_);
    for (int turn = 0; turn < 64; ++turn) {
      if (spare_.Get() < 0) spare_ = SpareDescriptor();
      Accepted accepted = AcceptFrom(listener.socket.Get());
      const bool starved = accepted.socket.Get() < 0 && (errno == EMFILE || errno == ENFILE);
      if (starved) {
        spare_ = Descriptor();  // Its number serves to tell the client why
        accepted = AcceptFrom(listener.socket.Get());
      }
      if (accepted.socket.Get() < 0) return errno == EAGAIN || errno == ECONNABORTED;
      std::size_t connections = 0;
      for (const Loop& loop : loops_) connections += loop.Connections();
      if (const std::size_t most = settings_->max_connections; connections >= most) {
        TurnAway(accepted, listener,
                 fmt::format("too many connections: close some, or raise max_connections from {}", most));
      } else if (starved || connections >= DescriptorsForConnections()) {
        TurnAway(accepted, listener, "too many connections for the daemon's file descriptors: raise its ulimit -n");
      } else {
        turning_away_ = false;
        std::ranges::min_element(loops_, {}, &Loop::Connections)
            ->Serve(std::move(accepted), listener.tcp ? tls_ : nullptr);
      }
    }
    return true;
  }

  void TurnAway(const Accepted& accepted, const Listener& listener, const std::string& reason) REQUIRES(mutex_) {
    if (!std::exchange(turning_away_, true)) spdlog::warn("turned {} away: {}", accepted.address, reason);
    telemetry_->RecordConnectionRefused();
    if (listener.tcp && tls_) return;
    ReplyWriter reply;
    reply.Failure({ErrorKind::kLimit, reason});
    Transport transport(accepted.socket.Get(), nullptr);
    transport.Write(std::array{reply.Bytes()});
    transport.Discard();
  }

  void RemoveSocketFile() {
    if (!socket_file_.empty()) unlink(std::exchange(socket_file_, {}).c_str());
  }

  Mutex mutex_;
  std::shared_ptr<const Settings> settings_ GUARDED_BY(mutex_);
  TlsContext tls_ GUARDED_BY(mutex_);
  Telemetry* telemetry_ = nullptr;
  std::vector<Listener> listeners_;
  std::string socket_file_;
  Descriptor spare_ = SpareDescriptor();
  Descriptor stop_{eventfd(0, EFD_CLOEXEC)};
  bool turning_away_ = false;
  Hub::Peers peers_;
  std::list<Loop> loops_;
  boost::asio::thread_pool writer_{1};  // Of large replies
  std::thread thread_;
};

Server::Server(const Settings& settings, TlsContext tls) : state_(std::make_unique<State>(settings, std::move(tls))) {}
Server::~Server() = default;

void Server::Start(const Context& context) { state_->Start(context); }
void Server::Apply(std::shared_ptr<const Settings> settings, TlsContext tls) {
  state_->Apply(std::move(settings), std::move(tls));
}
bool Server::Stop(std::chrono::steady_clock::time_point deadline) { return state_->Stop(deadline); }

}  // namespace glyphd
