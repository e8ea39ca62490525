#include "engine/batching/batcher.h"

#include <algorithm>
#include <cmath>

namespace glyphd {
namespace {

// Once a client has had to wait for another's launch, launches are this much shorter for a while.
constexpr int kContendedDivisor = 8;
constexpr std::chrono::seconds kContentionLasts{1};
// A pace measured where the sieve skipped nearly everything says little of the next requests. This many pairs take
// seconds even where it skips nothing, so a slow launch is not mistaken for a hung one.
constexpr double kMostPairs = 0x1p33;

}  // namespace

// A batch is limited in requests and in time. A request takes the larger of its shares of the two, which leaves one
// quantity to divide among clients: room.
struct Batcher::Scale {
  static constexpr std::uint64_t kLeastRoom = 1024;

  [[nodiscard]] std::uint64_t RoomFor(const Order& order) const {
    const auto most = static_cast<double>(std::max(kLeastRoom, room / kSmallestCut));
    const double by_time = std::floor(room_per_pair * static_cast<double>(order.pairs_each));
    return static_cast<std::uint64_t>(std::clamp(by_time, static_cast<double>(kLeastRoom), most));
  }

  std::uint64_t room;
  double room_per_pair;
};

// What one client would like to have in a batch.
struct Batcher::Claim {
  std::uint64_t client;
  std::uint64_t turn;
  std::vector<Ticket> jobs;
  std::uint64_t room = 0;
  std::size_t requests = 0;
};

void Batcher::SetOptions(const SchedulerOptions& options) {
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw Error(ErrorKind::kInvalid, message);
  };
  require(options.max_batch > 0 && options.max_batch <= std::size_t{1} << 30, "max_batch must be 1 to 1073741824");
  require(options.max_wait.count() >= 0, "max_wait must not be negative");
  require(options.max_launch.count() > 0, "max_launch must be above 0");
  require(options.max_queued_records > 0, "max_queued_records must be above 0");
  require(options.max_queued_bytes > 0, "max_queued_bytes must be above 0");
  require(options.max_queue_time > options.max_wait,
          "max_queue_time must be longer than max_wait, or a request would get BUSY while its batch fills");
  options_ = options;
}

Batcher::Ticket Batcher::Add(const Order& order, Time now) {
  const Ticket ticket = next_ticket_++;
  waiting_.emplace(ticket, Waiting{order, now});
  unstarted_.insert(ticket);
  lanes_[order.lane][order.client].insert(ticket);

  const bool overtakes = order.may_overtake && order.requests <= kLoneRequests && options_.max_wait.count() == 0;
  const bool in_batch = running_.contains(order.client);
  if (overtakes) overtakers_.insert(ticket);
  if (!overtakes && !in_batch && !running_.empty()) contended_until_ = now + kContentionLasts;

  // The clients of the last batch have turn 2 x batches_ + 1: a newcomer goes before them, and after all others.
  std::set<Ticket>& jobs = clients_[order.client].jobs;
  if (jobs.empty()) SetTurn(order.client, 2 * batches_ + (in_batch ? 1 : 0));
  jobs.insert(ticket);
  return ticket;
}

void Batcher::SetTurn(std::uint64_t client, std::uint64_t turn) {
  turns_.erase({std::exchange(clients_.at(client).turn, turn), client});
  turns_.emplace(turn, client);
}

void Batcher::Drop(Ticket ticket) {
  const auto job = waiting_.extract(ticket);
  if (!job) return;
  const Order& order = job.mapped().order;
  unstarted_.erase(ticket);
  overtakers_.erase(ticket);

  auto& lane = lanes_.at(order.lane);
  lane.at(order.client).erase(ticket);
  if (lane.at(order.client).empty()) lane.erase(order.client);
  if (lane.empty()) lanes_.erase(order.lane);

  Client& client = clients_.at(order.client);
  client.jobs.erase(ticket);
  if (client.jobs.empty()) {
    turns_.erase({client.turn, order.client});
    clients_.erase(order.client);
  }
}

Batcher::Scale Batcher::ScaleFor(Pace pace, Time now) const {
  // A lone job that joins a batch can no longer overtake it, so that batch is short too.
  const bool contended = now < contended_until_ || !overtakers_.empty();
  const Pace launch = Pace(options_.max_launch) / (contended ? kContendedDivisor : 1);
  const std::uint64_t room = options_.max_batch * Scale::kLeastRoom;
  return {room, std::max(pace / launch, 1 / kMostPairs) * static_cast<double>(room)};
}

std::vector<Batcher::Claim> Batcher::Claims(const Lane& lane, const Scale& scale) const {
  std::vector<Claim> claims;
  for (const auto& [client, jobs] : lanes_.at(lane)) {
    Claim& claim = claims.emplace_back(Claim{client, clients_.at(client).turn});
    for (const Ticket ticket : jobs) {
      if (claim.room > 2 * scale.room) break;
      const Waiting& job = waiting_.at(ticket);
      claim.jobs.push_back(ticket);
      claim.requests += job.order.requests - job.taken;
      claim.room += (job.order.requests - job.taken) * scale.RoomFor(job.order);
    }
  }
  return claims;
}

std::optional<Batcher::Batch> Batcher::TakeReady(Time now, const std::function<Pace(Ticket)>& pace) {
  running_.clear();
  std::set<Lane> still_filling;
  for (const auto& [turn, client] : turns_) {
    const Ticket ticket = *clients_.at(client).jobs.begin();
    const Waiting& job = waiting_.at(ticket);
    const bool waited = job.taken > 0 || now >= job.arrival + options_.max_wait;
    if (!waited && !still_filling.insert(job.order.lane).second) continue;

    const Scale scale = ScaleFor(pace(ticket), now);
    std::vector<Claim> claims = Claims(job.order.lane, scale);
    std::uint64_t wanted = 0;
    for (const Claim& claim : claims) wanted += claim.room;
    if (!waited && wanted < scale.room) continue;

    Batch batch = Fill(std::move(claims), scale);
    if (options_.max_wait.count() > 0) batch.reason = BatchReport::Reason::kWaited;
    if (wanted >= scale.room) batch.reason = BatchReport::Reason::kFull;
    return batch;
  }
  return std::nullopt;
}

Batcher::Batch Batcher::Fill(std::vector<Claim> claims, const Scale& scale) {
  std::uint64_t wanted = 0;
  std::size_t requests = 0;
  for (const Claim& claim : claims) {
    wanted += claim.room;
    requests += claim.requests;
  }
  // Running half over the time is better than leaving a remnant for a launch of its own.
  const bool all_fit = requests <= options_.max_batch && wanted <= scale.room + scale.room / 2;
  std::uint64_t room = all_fit ? wanted : scale.room;

  // Each client gets an equal share, and what the modest ones leave goes to the others. With more clients than a
  // batch is sure to have requests for, the room can run out, so those whose turn it is come first.
  std::ranges::sort(claims, {}, &Claim::turn);
  std::uint64_t least_room = 0;
  const auto excess = std::ranges::find_if(claims, [&](const Claim& claim) {
    least_room += std::min(claim.room, scale.RoomFor(waiting_.at(claim.jobs.front()).order));
    return least_room > room;
  });
  claims.erase(excess, claims.end());
  std::ranges::stable_sort(claims, {}, &Claim::room);

  Batch batch;
  ++batches_;
  std::size_t sharers = claims.size();
  for (const Claim& claim : claims) {
    std::uint64_t share = room / sharers--;
    for (const Ticket ticket : claim.jobs) {
      const Waiting& job = waiting_.at(ticket);
      const std::uint64_t each = scale.RoomFor(job.order);
      const std::size_t left = job.order.requests - job.taken;
      const bool is_first = ticket == claim.jobs.front() && room >= each;
      const std::size_t count = std::min<std::uint64_t>(left, std::max<std::uint64_t>(share / each, is_first ? 1 : 0));
      if (count == 0 && left > 0) break;
      share -= std::min(share, count * each);
      room -= count * each;
      running_.insert(claim.client);
      SetTurn(claim.client, 2 * batches_ + 1);
      Take(ticket, count, batch);
      if (count < left) break;
    }
  }
  return batch;
}

void Batcher::Take(Ticket ticket, std::size_t count, Batch& batch) {
  Waiting& job = waiting_.at(ticket);
  batch.pieces.push_back({ticket, job.taken, count, job.order.pairs_each});
  batch.oldest = std::min(batch.oldest, job.arrival);
  job.taken += count;
  unstarted_.erase(ticket);
  overtakers_.erase(ticket);
  if (job.taken == job.order.requests) Drop(ticket);
}

Batcher::Time Batcher::NextReady() const {
  return waiting_.empty() ? Time::max() : waiting_.begin()->second.arrival + options_.max_wait;
}

std::optional<Batcher::Batch> Batcher::TakeOvertaker(Time now) {
  if (running_.empty() || overtakers_.empty()) return std::nullopt;
  const Ticket ticket = *overtakers_.begin();
  const Waiting& job = waiting_.at(ticket);
  if (now < job.arrival + kPatience) return std::nullopt;
  Batch batch{.reason = BatchReport::Reason::kOnTheSpot};
  Take(ticket, job.order.requests, batch);
  return batch;
}

std::optional<Batcher::Ticket> Batcher::TakeExpired(Time now) {
  if (unstarted_.empty()) return std::nullopt;
  const Ticket ticket = *unstarted_.begin();
  if (now < waiting_.at(ticket).arrival + options_.max_queue_time) return std::nullopt;
  Drop(ticket);
  return ticket;
}

Batcher::Time Batcher::NextAlarm() const {
  Time alarm = Time::max();
  if (!unstarted_.empty()) alarm = waiting_.at(*unstarted_.begin()).arrival + options_.max_queue_time;
  if (!running_.empty() && !overtakers_.empty()) {
    alarm = std::min(alarm, waiting_.at(*overtakers_.begin()).arrival + kPatience);
  }
  return alarm;
}

}  // namespace glyphd
