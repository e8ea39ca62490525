#include "server/dispatch/dispatcher.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "engine/model/out_of_memory.h"
#include "server/commands/arguments.h"
#include "server/commands/replies.h"

namespace glyphd {
namespace {

constexpr std::size_t kBytesBeforeAuth = 16 * 1024;
constexpr std::size_t kReplyBytesPerTurn = 1024 * 1024;
constexpr std::size_t kCommandsPerTurn = 8192;
constexpr std::size_t kChangeOverhead = 1024;
constexpr std::size_t kMostAwaitedBytes = 32 * 1024 * 1024;

// A web page can make a browser post to this port, with commands in the body.
bool LooksLikeHttp(const Command& command) {
  return command[command.size() - 1].starts_with("HTTP/") || Is(command[0], "HOST:") || Is(command[0], "POST");
}

Error TooMuchBeforeAuth(const Settings& settings) {
  if (settings.password.empty()) return {ErrorKind::kNoAuth, HowToEnter(settings)};
  return {ErrorKind::kNoAuth, fmt::format("send AUTH with the password within the first {} bytes", kBytesBeforeAuth)};
}

}  // namespace

Dispatcher::Dispatcher(Hub& hub, std::string address, std::function<void()> wake)
    : hub_(hub), session_{.role = RoleOf("", hub.GetSettings()), .wake = std::move(wake)} {
  session_.address = std::move(address);
  hub.Join(*this);
}

Dispatcher::~Dispatcher() {
  runs_.Withdraw(session_, nullptr);
  hub_.Leave(session_.id);
}

bool Dispatcher::WantsInput() {
  if (session_.closing || input_ended_ || unparsed_) return false;
  // A client that waits for nothing may send a command even to a full daemon, so that no job can shut it out.
  if (!session_.replies.Waiting() || hub_.GetContext().stopping) return true;
  if (changes_pending_ > 0 && hub_.ChangesFull()) return false;  // The end of each of its changes wakes it
  if (!hub_.GetContext().engine.Full()) return true;
  hub_.WakeWhenRoomForQuestions(session_.id);
  return false;
}

void Dispatcher::HalfClosed() {
  if (!std::exchange(session_.half_closed, true)) runs_.Defer(session_);
}

void Dispatcher::EndOfInput() {
  input_ended_ = true;
  HalfClosed();
}

void Dispatcher::Received(std::size_t bytes) {
  parser_.Filled(bytes);
  received_ += bytes;
  read_bytes_ = bytes;
  session_.heard = hub_.TurnBegan();
  unparsed_ = true;
}

Command* Dispatcher::NextCommand() {
  if (held_ != nullptr) return std::exchange(held_, nullptr);
  if (session_.replay) {
    if (Command* command = session_.replay->Next()) return command;
    session_.replay.reset();
  }
  const bool stranger = session_.role == Role::kNone;
  const Settings& settings = hub_.GetSettings();
  Command* command = nullptr;
  const auto error = ErrorOf([&] {
    command = parser_.Next({stranger ? kBytesBeforeAuth : settings.max_frame.bytes, settings.max_arguments});
  });
  if (error) Close(stranger && error->Kind() == ErrorKind::kLimit ? TooMuchBeforeAuth(settings) : *error);
  if (command == nullptr && stranger && received_ > kBytesBeforeAuth) Close(TooMuchBeforeAuth(settings));
  return command;
}

// So many answers are on their way that the next questions should wait until some are written.
bool Dispatcher::Backlogged() const { return session_.awaited_bytes >= kMostAwaitedBytes; }

bool Dispatcher::CanAdvance() const {
  if (!unparsed_ || session_.closing || Backlogged()) return false;
  if (held_ == nullptr) return true;
  return session_.next_try != Hub::Clock::time_point() ? hub_.TurnBegan() >= session_.next_try : changes_pending_ == 0;
}

void Dispatcher::Advance() {
  if (!CanAdvance()) return;
  const std::size_t stop = session_.replies.Unsent() + kReplyBytesPerTurn;
  for (std::size_t turn = 0; CanAdvance() && turn < kCommandsPerTurn && session_.replies.Unsent() < stop; ++turn) {
    Command* command = NextCommand();
    if (command == nullptr) {
      unparsed_ = false;
    } else if (!Execute(*command)) {
      held_ = command;
    }
  }
  Publish();
}

void Dispatcher::Publish() {
  session_.grouped = session_.group ? static_cast<std::int64_t>(session_.group->Size()) : -1;
  hub_.Publish(session_, complaint_.empty());
}

// Returns false, having done nothing, where the command has to wait for this connection's earlier changes, or its turn.
bool Dispatcher::Execute(Command& command) {
  const CommandSpec* spec = FindCommand(command[0]);
  const bool joins_group = session_.group && (spec == nullptr || !spec->ends_group);
  if (!joins_group && spec != nullptr && spec->access == Access::kRead && changes_pending_ > 0) return false;
  if (!joins_group && spec != nullptr && spec->access == Access::kAnyone &&
      commands::MustWaitToTry(hub_.GetContext(), session_, command)) {
    return false;
  }
  if (spec == nullptr && LooksLikeHttp(command) && !session_.replay) {
    Close({ErrorKind::kInvalid, "this port speaks the Redis protocol, not HTTP: the dashboard is on http_port"});
    return true;
  }
  const auto error = ErrorOf([&] {
    if (command.Lost()) throw Error(kOutOfMemory);
    if (joins_group) {
      if (!session_.group->Add(command, hub_.GetSettings().max_multi.bytes)) throw GroupTooLarge(hub_.GetSettings());
      return Reply().Status("QUEUED");
    }
    if (spec == nullptr) throw UnknownCommand(command[0]);
    Admit(*spec, command);
    Perform(*spec, command);
  });
  if (error) Fail(*error);
  return true;
}

void Dispatcher::Admit(const CommandSpec& spec, const Command& command) const {
  const Settings& settings = hub_.GetSettings();
  if (session_.role == Role::kNone && spec.access != Access::kAnyone) {
    throw Error(ErrorKind::kNoAuth, HowToEnter(settings));
  }
  if (hub_.GetContext().stopping && !session_.replay && !spec.ends_group) throw ShuttingDown();
  if (spec.access == Access::kChange) {
    if (settings.read_only && !(settings.allow_restore && spec.name == "RESTORE")) {
      throw Error(ErrorKind::kReadOnly, "this daemon is read-only: send changes to one without read_only");
    }
    if (session_.role != Role::kFull) {
      throw Error(ErrorKind::kNoPerm,
                  fmt::format("this password allows questions only, and {} is a change", spec.name));
    }
  }
  CheckArity(spec, command);
}

void Dispatcher::Perform(const CommandSpec& spec, Command& command) {
  const Context& context = hub_.GetContext();
  session_.command = spec.name;
  if (const auto* read = std::get_if<commands::Asks*>(&spec.handler)) {
    const QuestionCommand asked = (*read)(context, command);
    // A pipeline mostly repeats one command with other records, which need not be read again.
    const bool may_repeat = !session_.replay && asked.form != ReplyForm::kMatch;
    runs_.Add(session_, asked, command, read_bytes_);
    while (may_repeat && !Backlogged() &&
           parser_.NextAlike(asked.records_word, std::max(asked.records_word, asked.ids_word))) {
      runs_.AddAlike(session_, asked, command, read_bytes_);
    }
  } else if (const auto* changes = std::get_if<commands::Changes*>(&spec.handler)) {
    std::optional<ChangeCommand> change = (*changes)(context, session_, command);
    change ? StartChange(spec.name, std::move(*change)) : Reply().Status("OK");
  } else {
    ReplyWriter& out = Reply();
    const std::size_t start = out.Size();
    const auto began = std::chrono::steady_clock::now();
    const auto* shows = std::get_if<commands::Shows*>(&spec.handler);
    if (shows == nullptr) Publish();  // For CLIENT LIST
    try {
      shows != nullptr ? (*shows)(context, command, out)
                       : std::get<commands::Converses*>(spec.handler)(context, session_, command, out);
    } catch (...) {
      out.Truncate(start);
      throw;
    }
    context.telemetry.RecordIfSlow({.client = session_.id,
                                    .command = spec.name,
                                    .library = spec.syntax.starts_with("library") ? command[1] : "",
                                    .elapsed = std::chrono::steady_clock::now() - began});
  }
}

void Dispatcher::StartChange(std::string_view name, ChangeCommand command) {
  const std::size_t bytes = command.bytes + kChangeOverhead;
  const auto outcome = std::make_shared<Change::Outcome>();
  std::string log = fmt::format("{} {}{} by {}", name, command.change.library, command.extent, session_.address);
  const ReplyQueue::Place place = session_.replies.Open();
  try {
    auto finished = hub_.Callback(session_.id, [&hub = hub_, outcome, place, bytes, text = command.text,
                                                protocol = session_.protocol](Dispatcher* dispatcher) {
      hub.ChangeFinished(bytes);
      if (dispatcher == nullptr || dispatcher->dropped_) return;
      --dispatcher->changes_pending_;
      if (const auto* error = std::get_if<Error>(&*outcome)) hub.GetContext().telemetry.RecordError(error->Kind());
      ReplyWriter out(protocol);
      WriteChangeReply(out, *outcome, text);
      dispatcher->session_.replies.Fill(place, {ReplyBlock::TakeFrom(out)});
    });
    command.change.client = session_.id;
    command.change.done = [&telemetry = hub_.GetContext().telemetry, id = session_.id, name, outcome,
                           library = command.change.library, records = command.records,
                           began = std::chrono::steady_clock::now(), log = std::move(log),
                           finished = std::move(finished)](Change::Outcome done) {
      const bool made = !std::holds_alternative<Error>(done);
      const auto* learned = std::get_if<Learned>(&done);
      if (made && (learned == nullptr || learned->added > 0)) spdlog::info("{}", log);
      telemetry.RecordIfSlow(
          {id, name, made ? library : std::string_view(), 1, records, std::chrono::steady_clock::now() - began});
      *outcome = std::move(done);
      finished();
    };
    hub_.GetContext().engine.Apply(std::move(command.change));
  } catch (...) {
    session_.replies.Withdraw();
    throw;
  }
  ++changes_pending_;
  hub_.ChangeStarted(bytes);
}

ReplyWriter& Dispatcher::Reply() { return session_.replies.Tail(session_.protocol); }

void Dispatcher::Fail(const Error& error) {
  Reply().Failure(error);
  hub_.GetContext().telemetry.RecordError(error.Kind());
}

void Dispatcher::Close(const Error& reason) {
  if (session_.closing) return;
  Fail(reason);
  if (reason.Kind() != ErrorKind::kShutdown) complaint_ = reason.what();
  session_.closing = true;
}

void Dispatcher::Abandon() {
  const Error reason = ShuttingDown();
  runs_.Withdraw(session_, &reason);
  Close(reason);
}

void Dispatcher::Kill(const Error& reason) {
  runs_.Withdraw(session_, &reason);
  complaint_ = reason.what();
  session_.closing = true;
}

void Dispatcher::Drop(std::string complaint) {
  session_.closing = dropped_ = true;
  complaint_ = std::move(complaint);
  runs_.Withdraw(session_, nullptr);
  session_.replies = {};
  session_.unread = 0;
  Publish();
}

void Dispatcher::CheckUnread() {
  if (session_.reply_lost) return Drop("out of memory");
  const std::size_t unsent = session_.replies.Unsent();
  const std::size_t limit = hub_.GetSettings().max_unread.bytes;
  if (unsent > limit) return Drop(fmt::format("its unread replies pass max_unread ({} bytes)", limit));
  const std::size_t before = std::exchange(session_.unread, unsent);
  if (unsent != before) Publish();
  if (unsent > before) hub_.LimitUnread();
}

}  // namespace glyphd
