#include "server/net/loop.h"

#include <spdlog/spdlog.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/model/out_of_memory.h"

namespace glyphd {

Loop::Loop(Context context, Hub::Peers& peers)
    : epoll_(epoll_create1(EPOLL_CLOEXEC)),
      bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      hub_(std::move(context), peers, [this] { eventfd_write(bell_.Get(), 1); }) {
  // Each ring is an edge, so the count never has to be read.
  if (epoll_event ring{.events = EPOLLIN | EPOLLET}; epoll_ctl(epoll_.Get(), EPOLL_CTL_ADD, bell_.Get(), &ring) != 0) {
    throw Error(ErrorKind::kLimit, fmt::format("cannot start an event loop: {}", std::strerror(errno)));
  }
  thread_ = std::thread([this] { Run(); });
}

Loop::~Loop() {
  if (!thread_.joinable()) return;
  Drain(Clock::now());
  Join();
}

void Loop::Serve(Accepted accepted, TlsContext tls) {
  const auto welcome = hub_.Callback([this, given = std::make_shared<Accepted>(std::move(accepted)),
                                      tls = std::move(tls)] { Welcome(std::move(*given), tls); });
  ++connections_;
  welcome();
}

void Loop::Apply(std::shared_ptr<const Settings> settings) {
  hub_.Post([this, settings = std::move(settings)] { hub_.GetContext().settings = settings; });
}

void Loop::Drain(Clock::time_point deadline) {
  hub_.Post([this, deadline] {
    hub_.GetContext().stopping = true;
    deadline_ = deadline;
    for (Link& link : links_) MakeDue(link);
  });
}

bool Loop::Join() {
  thread_.join();
  return !cut_short_;
}

void Loop::Run() {
  while (!cut_short_ && !(hub_.GetContext().stopping && links_.empty() && !hub_.ChangesPending())) {
    if (ErrorOf([this] { Wait(); })) {
      spdlog::error("an event loop ran out of memory");
      eventfd_write(bell_.Get(), 1);  // For the tasks that were left
    }
    cut_short_ = hub_.TurnBegan() >= deadline_;
    for (auto link = links_.begin(); cut_short_ && link != links_.end(); ++link) {
      Try(*link, [&] { link->connection->GetDispatcher().Abandon(); });
      MakeDue(*link);
    }
    Turn();
  }
  while (!links_.empty()) Close(links_.front());
}

// Finds the links that have a part in the next turn.
void Loop::Wait() {
  const Clock::time_point until = std::min(deadline_, alarms_.empty() ? deadline_ : alarms_.begin()->first);
  int timeout = due_.empty() ? -1 : 0;
  if (due_.empty() && until != Clock::time_point::max()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now()).count();
    timeout = static_cast<int>(std::clamp<std::int64_t>(left, 0, 60'000));
  }
  std::array<epoll_event, 1024> events;
  const int count = std::max(epoll_wait(epoll_.Get(), events.data(), events.size(), timeout), 0);
  hub_.BeginTurn(Clock::now());
  bool rung = false;
  for (const epoll_event& event : std::span(events).first(count)) {
    rung |= event.data.ptr == nullptr;
    if (event.data.ptr == nullptr) continue;
    Link& link = *static_cast<Link*>(event.data.ptr);
    link.heard |= event.events;
    MakeDue(link);
  }
  for (auto alarm = alarms_.begin(); alarm != alarms_.end() && alarm->first <= hub_.TurnBegan(); ++alarm) {
    MakeDue(*alarm->second);
  }
  if (rung) hub_.Deliver();
}

void Loop::Turn() {
  turn_.swap(due_);
  for (Link* link : turn_) {
    Try(*link, [&] {
      if ((link->heard & EPOLLRDHUP) != 0) link->connection->GetDispatcher().HalfClosed();
      link->connection->TakeInput(link->heard != 0);
    });
  }
  hub_.Runs().EndTurn();
  for (Link* link : turn_) {
    link->due = false;
    Connection::Next next{.closed = true};
    Try(*link, [&] { Await(*link, next = link->connection->GiveOutput()); });
    // No read or write would notice that the client has gone, and nobody is left to take the replies that it is owed.
    const bool gone = (link->heard & (EPOLLHUP | EPOLLERR)) != 0 && !next.readable && !next.writable && !next.at_once;
    link->heard = next.at_once ? std::uint32_t{EPOLLIN} : 0;
    if (next.at_once) MakeDue(*link);
    if (next.closed || link->failed || gone) Close(*link);
  }
  turn_.clear();
}

void Loop::Welcome(Accepted accepted, const TlsContext& tls) {
  std::list<Link> one;
  const auto error = ErrorOf([&] {
    for (std::vector<Link*>* links : {&due_, &turn_}) links->reserve(std::bit_ceil(links_.size() + 1));
    Link& link = one.emplace_back();
    link.socket = std::move(accepted.socket);
    link.self = one.begin();
    link.watched = EPOLLIN | EPOLLRDHUP;
    epoll_event event{link.watched, {.ptr = &link}};
    if (epoll_ctl(epoll_.Get(), EPOLL_CTL_ADD, link.socket.Get(), &event) != 0) {
      throw Error(ErrorKind::kLimit, std::strerror(errno));
    }
    link.heard = EPOLLIN;
    link.connection.emplace(link.socket.Get(), tls, hub_, std::move(accepted.address),
                            [this, &link] { MakeDue(link); });
    MakeDue(link);
    links_.splice(links_.end(), one);
  });
  if (!error) return;
  --connections_;
  spdlog::error("could not take a connection: {}", error->what());
}

void Loop::MakeDue(Link& link) {
  if (!std::exchange(link.due, true)) due_.push_back(&link);
}

void Loop::Try(Link& link, const auto& step) {
  if (link.failed) return;
  try {
    step();
  } catch (const std::exception& error) {
    link.failed = true;
    spdlog::error("closed the connection of {}: {}", link.connection->GetDispatcher().GetSession().address,
                  error.what());
  }
}

// While a client sends and reads as usual, this changes nothing.
void Loop::Await(Link& link, const Connection::Next& next) {
  if (next.closed) return;
  const bool half_closed = link.connection->GetDispatcher().GetSession().half_closed;
  epoll_event event{0, {.ptr = &link}};
  if (next.readable) event.events |= EPOLLIN;
  if (next.writable) event.events |= EPOLLOUT;
  if (!half_closed) event.events |= EPOLLRDHUP;
  if (event.events != link.watched) epoll_ctl(epoll_.Get(), EPOLL_CTL_MOD, link.socket.Get(), &event);
  link.watched = event.events;
  if (next.time == link.alarm) return;
  alarms_.erase({std::exchange(link.alarm, next.time), &link});
  if (next.time != Clock::time_point::max()) alarms_.emplace(next.time, &link);
}

void Loop::Close(Link& link) {
  --connections_;
  link.connection.reset();
  // Closing alone would not do where a child process still holds the socket.
  epoll_ctl(epoll_.Get(), EPOLL_CTL_DEL, link.socket.Get(), nullptr);
  alarms_.erase({link.alarm, &link});
  if (link.due) std::erase(due_, &link);
  links_.erase(link.self);
}

}  // namespace glyphd
