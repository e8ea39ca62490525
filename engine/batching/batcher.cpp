#include "engine/batching/batcher.h"

#include <algorithm>

#include "glyphd/error.h"

namespace glyphd {
namespace {

// Once a client has had to wait for another's launch, launches are this much shorter for a while.
constexpr int kContendedDivisor = 8;
constexpr std::chrono::seconds kContentionLasts{1};
// Running half over the time is better than leaving a remnant for a launch of its own.
constexpr double kMostRoom = 1.5;
constexpr double kSmallRoom = 1.0 / 16;
constexpr double kLongRoom = 0.5;
constexpr double kRounding = 1e-6;

}  // namespace

// What one client would like to have in a batch. Room is counted in launches.
struct Batcher::Claim {
  std::uint64_t client;
  std::vector<std::pair<Ticket, double>> jobs;  // With how many of its requests fill a launch
  double room = 0;
  std::size_t requests = 0;
};

void Batcher::SetOptions(const BatchOptions& options) {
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

void Batcher::Add(Ticket ticket, const Waiting& job) {
  waiting_.emplace(ticket, job);
  if (job.deferred) {
    deferred_.emplace(job.since, ticket);
    return;
  }
  if (job.fresh) fresh_.emplace(job.since, ticket);
  lanes_[job.lane][job.client].insert(ticket);
  if (!running_.empty() && !running_.contains(job.client)) contended_until_ = job.since + kContentionLasts;
  const auto [client, is_new] = clients_.try_emplace(job.client);
  client->second.jobs.insert(ticket);
  if (is_new) SendToBack(job.client);
}

// The clients of the running batch stay behind all others, even those who come later.
void Batcher::SendToBack(std::uint64_t client) {
  const Turn turn{2 * batches_ + running_.count(client), ++turns_given_};
  turns_.erase(std::exchange(clients_.at(client).turn, turn));
  turns_.emplace(turn, client);
}

void Batcher::Remove(Ticket ticket) {
  const auto removed = waiting_.extract(ticket);
  if (!removed) return;
  const Waiting& job = removed.mapped();
  fresh_.erase({job.since, ticket});
  if (deferred_.erase({job.since, ticket}) != 0) return;
  auto& lane = lanes_.at(job.lane);
  lane.at(job.client).erase(ticket);
  if (lane.at(job.client).empty()) lane.erase(job.client);
  if (lane.empty()) lanes_.erase(job.lane);
  Client& client = clients_.at(job.client);
  client.jobs.erase(ticket);
  if (!client.jobs.empty()) return;
  turns_.erase(client.turn);
  clients_.erase(job.client);
}

void Batcher::Clear() { *this = Batcher(options_); }

std::chrono::nanoseconds Batcher::LaunchLength(Time now) const {
  const std::chrono::nanoseconds longest = options_.max_launch;
  return now < contended_until_ ? longest / kContendedDivisor : longest;
}

std::vector<Batcher::Claim> Batcher::Claims(const Lane& lane, Time now, const SizeOf& size_of) const {
  std::vector<Claim> claims;
  for (const auto& [client, jobs] : lanes_.at(lane)) {
    Claim& claim = claims.emplace_back(Claim{client});
    for (auto ticket = jobs.begin(); ticket != jobs.end() && claim.room <= kMostRoom; ++ticket) {
      const auto size = static_cast<double>(std::min(size_of(*ticket, LaunchLength(now)), options_.max_batch));
      claim.jobs.emplace_back(*ticket, size);
      claim.requests += waiting_.at(*ticket).requests;
      claim.room += static_cast<double>(waiting_.at(*ticket).requests) / size;
    }
  }
  return claims;
}

// A long job may turn out far slower than its estimate, and a small one that shared its launch could not overtake it.
void Batcher::KeepLikeSizes(std::vector<Claim>& claims, std::uint64_t lead) {
  const double lead_room = std::ranges::find(claims, lead, &Claim::client)->room;
  std::erase_if(claims, [&](const Claim& claim) {
    return std::min(claim.room, lead_room) < kSmallRoom && std::max(claim.room, lead_room) >= kLongRoom;
  });
}

std::optional<Batcher::Batch> Batcher::TakeReady(Time now, const SizeOf& size_of) {
  if (!running_.empty()) others_served_ = now;
  running_.clear();
  const auto short_launch = std::chrono::nanoseconds(options_.max_launch) / kContendedDivisor;
  if (!deferred_.empty() && now >= deferred_served_ + kLongestDeferral) deferred_served_ = now;
  if (now >= NextDeferred() || (!deferred_.empty() && now < deferred_served_ + short_launch / 2)) {
    return TakeAlone(deferred_.begin()->second, short_launch, size_of);
  }
  std::set<Lane> still_filling;
  for (const auto& [turn, client] : turns_) {
    const Waiting& job = waiting_.at(*clients_.at(client).jobs.begin());
    const bool waited = !job.fresh || now >= job.since + options_.max_wait;
    if (!waited && !still_filling.insert(job.lane).second) continue;
    std::vector<Claim> claims = Claims(job.lane, now, size_of);
    if (options_.max_wait.count() == 0) KeepLikeSizes(claims, client);
    double room = 0;
    std::size_t requests = 0;
    for (const Claim& claim : claims) {
      room += claim.room;
      requests += claim.requests;
    }
    const bool full = room >= 1 - kRounding;
    if (!waited && !full) continue;
    running_since_ = now;
    Batch batch = Fill(std::move(claims), client, room <= kMostRoom && requests <= options_.max_batch);
    if (options_.max_wait.count() > 0) batch.reason = BatchReport::Reason::kWaited;
    if (full) batch.reason = BatchReport::Reason::kFull;
    return batch;
  }
  return std::nullopt;
}

// Each client gets an equal share, and what the modest ones leave goes to the others. The client whose turn it is has
// one request set aside, since a share may be too small for any.
Batcher::Batch Batcher::Fill(std::vector<Claim> claims, std::uint64_t lead, bool all_fit) {
  std::ranges::sort(claims, {}, &Claim::room);
  const double set_aside = 1 / std::ranges::find(claims, lead, &Claim::client)->jobs.front().second;
  double room = 1;
  bool lead_served = false;
  Batch batch;
  ++batches_;
  for (std::size_t sharers = claims.size(); const Claim& claim : claims) {
    const double even = room / static_cast<double>(sharers--);
    lead_served |= claim.client == lead;
    double share =
        claim.client == lead ? std::max(even, set_aside) : std::min(even, room - (lead_served ? 0 : set_aside));
    for (const auto& [ticket, size] : claim.jobs) {
      const std::size_t all = waiting_.at(ticket).requests;
      const auto fitting = static_cast<std::size_t>(std::max(0.0, share * size + kRounding));
      const std::size_t count = all_fit ? all : std::min(all, fitting);
      if (count == 0) break;
      share -= static_cast<double>(count) / size;
      room -= static_cast<double>(count) / size;
      running_.insert(claim.client);
      SendToBack(claim.client);
      Take(ticket, count, batch);
      if (count < all) break;
    }
  }
  return batch;
}

void Batcher::Take(Ticket ticket, std::size_t count, Batch& batch) {
  batch.counts.emplace_back(ticket, count);
  batch.oldest = std::min(batch.oldest, waiting_.at(ticket).since);
  Remove(ticket);
}

Batcher::Batch Batcher::TakeAlone(Ticket ticket, std::chrono::nanoseconds length, const SizeOf& size_of) {
  Batch batch;
  const std::size_t room = std::min(size_of(ticket, length), options_.max_batch);
  if (room <= waiting_.at(ticket).requests) batch.reason = BatchReport::Reason::kFull;
  Take(ticket, std::min(waiting_.at(ticket).requests, room), batch);
  return batch;
}

Batcher::Time Batcher::NextDeferred() const {
  if (deferred_.empty()) return Time::max();
  return std::min(clients_.empty() ? others_served_ + kQuietBeforeDeferred : Time::max(),
                  deferred_served_ + kLongestDeferral);
}

Batcher::Time Batcher::NextReady() const {
  Time next = NextDeferred();
  for (const auto& [id, client] : clients_) {
    next = std::min(next, waiting_.at(*client.jobs.begin()).since + options_.max_wait);
  }
  return next;
}

Batcher::Time Batcher::NextOvertaker() const {
  const bool others_wait = !running_.empty() && !turns_.empty() && !running_.contains(turns_.begin()->second);
  return others_wait && options_.max_wait.count() == 0 ? running_since_ + 2 * options_.max_launch : Time::max();
}

std::optional<Batcher::Batch> Batcher::TakeOvertaker(Time now, const SizeOf& size_of) {
  if (now < NextOvertaker()) return std::nullopt;
  const std::uint64_t client = turns_.begin()->second;
  SendToBack(client);
  return TakeAlone(*clients_.at(client).jobs.begin(), LaunchLength(now), size_of);
}

Batcher::Time Batcher::NextExpiry() const {
  return fresh_.empty() ? Time::max() : fresh_.begin()->first + options_.max_queue_time;
}

std::optional<Ticket> Batcher::TakeExpired(Time now) {
  if (now < NextExpiry()) return std::nullopt;
  const Ticket ticket = fresh_.begin()->second;
  Remove(ticket);
  return ticket;
}

}  // namespace glyphd
