#include "server/dispatch/run_queue.h"

#include <algorithm>

#include "engine/model/out_of_memory.h"
#include "server/dispatch/hub.h"

namespace glyphd {
namespace {

// A read or a command of this size has a run of its own: a small caller does not wait for it, and it can be cancelled.
constexpr std::size_t kSharedBytes = 4096;
constexpr std::size_t kMostSharedRequests = 256;
constexpr std::size_t kMostGathering = 16;
// Once a turn has scored for this long, its other runs go to the queue.
constexpr std::chrono::milliseconds kTimeOnTheSpot{1};

}  // namespace

void RunQueue::Extend(Pending& run, const QuestionCommand& asked, const Command& command, std::string_view records) {
  const Run::Member& member = run.Members().back();
  const std::size_t before = member.reply_bytes;
  run.Add(command, asked, records);
  member.session->awaited_bytes += member.reply_bytes - before;
}

void RunQueue::AddAlike(Session& session, const QuestionCommand& asked, const Command& command,
                        std::size_t read_bytes) {
  const std::string_view records = command[asked.records_word];
  if (extendable_ != nullptr && asked.form == ReplyForm::kPacked && extendable_->HasRoom(command, asked, records)) {
    return Extend(*extendable_, asked, command, records);
  }
  Add(session, asked, command, read_bytes);
}

void RunQueue::Add(Session& session, const QuestionCommand& asked, const Command& command, std::size_t read_bytes) {
  const std::string_view records = RecordBytes(asked, command, decoded_);
  const bool shares = std::max(read_bytes, records.size() + command[asked.ids_word].size()) < kSharedBytes;
  Pending& run = RunFor(shares ? 0 : session.id, asked, command, records);
  extendable_ = shares ? nullptr : &run;
  const std::span<const Run::Member> members = run.Members();
  if (!members.empty() && members.back().session == &session && session.replies.IsLast(members.back().place)) {
    return Extend(run, asked, command, records);
  }
  if (members.empty() && !shares) run.Expect(std::min(2 * read_bytes, Run::kMostBytes) / sizeof(Record) + 1);
  const std::size_t before = members.size();
  const ReplyQueue::Place place = session.replies.Open();
  try {
    run.AddMember(session.id, {&session, session.protocol, session.command, place});
    run.Add(command, asked, records);
  } catch (...) {
    if (run.Members().size() > before) run.RemoveLastMember();
    session.replies.Withdraw();
    throw;
  }
  session.awaited_bytes += run.Members().back().reply_bytes;
  ++run.awaiting;
  if (records.size() >= Run::kMostBytes) decoded_ = std::vector<Record>();
  if (command.StorageOf(asked.records_word)) Send(gathering_.size() - 1, false);
}

// One with room for the command. A full one starts on its way while the rest is parsed.
RunQueue::Pending& RunQueue::RunFor(std::uint64_t owner, const QuestionCommand& asked, const Command& command,
                                    std::string_view records) {
  for (std::size_t position = gathering_.size(); position-- > 0;) {
    Pending& run = *gathering_[position];
    if (run.owner != owner || !run.Asks(asked)) continue;
    const bool fits = owner != 0 || run.Requests().size() + records.size() / sizeof(Record) <= kMostSharedRequests;
    if (fits && run.HasRoom(command, asked, records)) return run;
    if (owner != 0) Send(position, false);
    break;
  }
  if (gathering_.size() == kMostGathering) Send(0, false);
  std::shared_ptr<Pending> run = spare_ ? std::move(spare_) : std::make_shared<Pending>();
  run->Begin(asked, command[1], hub_.GetSettings().max_reply.bytes);
  run->owner = owner;
  run->ticket.reset();
  run->read_at = hub_.TurnBegan();
  return *gathering_.emplace_back(std::move(run));
}

void RunQueue::EndTurn() {
  if (gathering_.size() > 1)
    std::ranges::sort(gathering_, std::greater(), [](auto& run) { return run->Requests().size(); });
  // The smallest first. Reading the clock is not worth it for the first.
  const auto start = gathering_.size() > 1 ? std::chrono::steady_clock::now() : hub_.TurnBegan();
  for (bool first = true; !gathering_.empty(); first = false) {
    Send(gathering_.size() - 1, first || std::chrono::steady_clock::now() - start < kTimeOnTheSpot);
  }
}

void RunQueue::Send(std::size_t position, bool on_the_spot) {
  std::shared_ptr<Pending> run = std::move(gathering_[position]);
  gathering_.erase(gathering_.begin() + static_cast<std::ptrdiff_t>(position));
  extendable_ = nullptr;
  if (run->awaiting == 0) return;
  std::optional<Job::Outcome> outcome;
  const auto error = ErrorOf([&] {
    Job job = run->MakeJob();
    if (on_the_spot) outcome = hub_.GetContext().engine.AskOnTheSpot(job);
    if (!outcome) Queue(run, std::move(job));
  });
  if (error) outcome = *error;
  if (!outcome) return;
  run->outcome = std::move(*outcome);
  Answer(run);
  if (run.use_count() > 1 || run->owner != 0 || run->awaiting != 0) return;
  run->End();
  spare_ = std::move(run);
}

void RunQueue::Queue(const std::shared_ptr<Pending>& run, Job job) {
  Await(run);
  Engine& engine = hub_.GetContext().engine;
  run->ticket =
      engine.Ask(std::move(job), [run, scored = hub_.Callback([this, run] { Answer(run); })](Job::Outcome outcome) {
        run->outcome = std::move(outcome);
        scored();
      });
  DeferIfUnheard(*run);
}

// Lets Defer and Withdraw find the run while another thread has it.
void RunQueue::Await(const std::shared_ptr<Pending>& run) {
  for (std::size_t position = 0; const Run::Member& member : run->Members()) {
    if (member.session != nullptr) away_.try_emplace({member.session->id, member.place}, run, position);
    ++position;
  }
}

void RunQueue::Answer(const std::shared_ptr<Pending>& run) {
  if (run->awaiting == 0) return;
  RunWriter writer(*run, std::move(run->outcome), hub_.GetContext().telemetry);
  // Without the memory to hand it over, it is written here after all.
  if (writer.Slow() && !ErrorOf([&] { WriteElsewhere(run, writer); })) return;
  Reply(*run, [&](std::size_t /*position*/, ReplyWriter* tail) {
    return tail != nullptr ? writer.WriteNext(*tail) : writer.WriteNext();
  });
}

void RunQueue::WriteElsewhere(const std::shared_ptr<Pending>& run, const RunWriter& writer) {
  Await(run);
  run->replies.resize(run->Members().size());
  auto written = hub_.Callback([this, run] {
    Reply(*run, [&](std::size_t position, ReplyWriter* /*tail*/) {
      if (run->replies[position].empty()) throw std::bad_alloc();  // Not even an error could be written
      return std::move(run->replies[position]);
    });
  });
  hub_.WriteElsewhere([run, own = writer, written = std::move(written)]() mutable {
    for (std::vector<ReplyBlock>& blocks : run->replies) ErrorOf([&] { blocks = own.WriteNext(); });
    written();
  });
}

// `write` gives each member's blocks in turn. It may also write to the connection's tail, if it is given that.
void RunQueue::Reply(Pending& run, const auto& write) {
  const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - run.read_at;
  finished_.clear();
  for (std::size_t position = 0; position < run.Members().size(); ++position) {
    Run::Member& member = run.Members()[position];
    Session* const session = member.session;
    try {
      const bool last = session != nullptr && session->replies.IsLast(member.place);
      std::vector<ReplyBlock> blocks = write(position, last ? &session->replies.Tail(member.protocol) : nullptr);
      if (session == nullptr) continue;
      finished_.push_back(run.FinishedBy(position, elapsed));
      session->replies.Fill(member.place, std::move(blocks));
    } catch (const std::bad_alloc&) {
      if (session == nullptr) continue;
      session->reply_lost = true;
    }
    Release(member, run);
  }
  hub_.GetContext().telemetry.RecordAnswered(finished_);
}

// The member's connection waits for the run no longer.
void RunQueue::Release(Run::Member& member, Pending& run) {
  Session& session = *std::exchange(member.session, nullptr);
  session.awaited_bytes -= member.reply_bytes;
  session.wake();
  --run.awaiting;
  away_.erase({session.id, member.place});
}

void RunQueue::DeferIfUnheard(Pending& run) const {
  const auto listens = [](const Run::Member& member) {
    return member.session != nullptr && !member.session->half_closed;
  };
  if (run.ticket && std::ranges::none_of(run.Members(), listens)) hub_.GetContext().engine.Defer(*run.ticket);
}

void RunQueue::Defer(const Session& session) {
  const Pending* last = nullptr;
  for (auto seat = away_.lower_bound({session.id, 0}); seat != away_.end() && seat->first.first == session.id; ++seat) {
    if (std::exchange(last, seat->second.first.get()) != seat->second.first.get()) DeferIfUnheard(*seat->second.first);
  }
}

void RunQueue::Withdraw(Session& session, const Error* error) {
  for (auto seat = away_.lower_bound({session.id, 0}); seat != away_.end() && seat->first.first == session.id;) {
    const auto [run, position] = seat++->second;
    Run::Member& member = run->Members()[position];
    if (error != nullptr) {
      ReplyWriter out(member.protocol);
      WriteErrors(out, *error, member.commands, hub_.GetContext().telemetry);
      session.replies.Fill(member.place, {ReplyBlock::TakeFrom(out)});
    }
    Release(member, *run);
    if (run->awaiting == 0 && run->ticket) hub_.GetContext().engine.Cancel(*run->ticket);
  }
}

}  // namespace glyphd
