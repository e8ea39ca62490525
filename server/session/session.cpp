#include "server/session/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/commands/arguments.h"
#include "server/commands/table.h"

namespace glyphd {
namespace {

constexpr std::size_t kBytesBeforeAuth = 16 * 1024;
constexpr std::size_t kReplyBytesPerTurn = 1024 * 1024;
constexpr std::size_t kCommandsPerTurn = 8192;
constexpr std::size_t kLibrariesRemembered = 8;
constexpr std::size_t kChangeOverhead = 1024;

// A web page can make a browser post to this port, with commands in the body.
bool LooksLikeHttp(const Command& command) {
  return command[command.size() - 1].starts_with("HTTP/") || Is(command[0], "HOST:") || Is(command[0], "POST");
}

Error TooMuchBeforeAuth() {
  return {ErrorKind::kNoAuth, fmt::format("send AUTH with the password within the first {} bytes", kBytesBeforeAuth)};
}

}  // namespace

Session::Session(Hub& hub, Services& services, std::string address, std::function<void()> wake)
    : hub_(hub),
      services_(services),
      id_(hub.Join(*this)),
      address_(std::move(address)),
      wake_(std::move(wake)),
      questions_(hub, services, replies_, id_) {
  client_.role = RoleOf("", GetSettings());
}

Session::~Session() {
  hub_.UnreadChanged(unread_, 0);
  hub_.Leave(id_);
}

bool Session::WantsInput() {
  if (closing_ || input_ended_ || unparsed_) return false;
  // A client that waits for nothing may send a command even to a full daemon, so that no job can shut it out.
  if (!replies_.Waiting() || hub_.Draining()) return true;
  if (changes_away_ > 0 && hub_.ChangesFull()) {
    hub_.WakeWhenRoomForChanges(id_);
  } else if (services_.Full()) {
    hub_.WakeWhenRoomForQuestions(id_, services_);
  } else {
    return true;
  }
  return false;
}

void Session::Received(std::size_t bytes) {
  parser_.Filled(bytes);
  received_ += bytes;
  unparsed_ = true;
}

Command* Session::NextCommand() {
  if (held_ != nullptr) return std::exchange(held_, nullptr);
  if (replay_) {
    if (Command* command = replay_->Next()) return command;
    replay_.reset();
  }
  const bool stranger = client_.role == Role::kNone;
  const Settings& settings = GetSettings();
  try {
    Command* command = parser_.Next({stranger ? kBytesBeforeAuth : settings.max_frame.bytes, settings.max_arguments});
    if (command == nullptr && stranger && received_ > kBytesBeforeAuth) Close(TooMuchBeforeAuth());
    return command;
  } catch (const Error& error) {
    Close(stranger && error.Kind() == ErrorKind::kLimit ? TooMuchBeforeAuth() : error);
    return nullptr;
  }
}

bool Session::Advance() {
  if (!unparsed_) return false;
  questions_.StartRead();
  const std::size_t stop = replies_.Unsent() + kReplyBytesPerTurn;
  for (std::size_t turn = 0; unparsed_ && turn < kCommandsPerTurn && replies_.Unsent() < stop; ++turn) {
    if (questions_.Backlogged()) break;
    Command* command = NextCommand();
    if (command == nullptr) {
      unparsed_ = false;
    } else if (!Execute(*command)) {
      held_ = command;
      break;
    }
  }
  questions_.Flush();
  libraries_.clear();
  return unparsed_ && held_ == nullptr && !questions_.Backlogged();
}

// Returns false, having done nothing, where the command has to wait for this connection's earlier changes.
bool Session::Execute(Command& command) {
  const CommandSpec* spec = FindCommand(command[0]);
  try {
    if (spec == nullptr && LooksLikeHttp(command) && !replay_) {
      Close({ErrorKind::kInvalid, "this port speaks the Redis protocol, not HTTP: the dashboard is on http_port"});
    } else if (client_.group && (spec == nullptr || !spec->ends_group)) {
      if (!client_.group->Add(command, GetSettings().max_multi.bytes)) throw GroupTooLarge(GetSettings());
      Reply().Status("QUEUED");
    } else if (spec == nullptr) {
      Refuse("unknown command {}: HELP lists them", Quoted(command[0]));
    } else if (spec->access == Access::kRead && changes_away_ > 0) {
      return false;
    } else {
      Admit(*spec, command);
      spec->run(*this, command);
    }
  } catch (const Error& error) {
    Fail(error);
  }
  return true;
}

void Session::Admit(const CommandSpec& spec, const Command& command) const {
  if (client_.role == Role::kNone && spec.access != Access::kAnyone) {
    throw Error(ErrorKind::kNoAuth, "this daemon needs a password: send AUTH first");
  }
  if (hub_.Draining() && !replay_ && !spec.ends_group) throw ShuttingDown();
  if (spec.access == Access::kChange) {
    if (GetSettings().read_only && !(GetSettings().allow_restore && spec.name == "RESTORE")) {
      throw Error(ErrorKind::kReadOnly, "this daemon is read-only: send changes to one without read_only");
    }
    if (client_.role != Role::kFull) {
      throw Error(ErrorKind::kNoPerm,
                  fmt::format("this password allows questions only, and {} is a change", spec.name));
    }
  }
  if (command.size() <= spec.min_arguments || command.size() - 1 > spec.max_arguments) {
    Refuse("wrong number of arguments: the form is {} {}", spec.name, spec.syntax);
  }
}

const std::shared_ptr<const Snapshot>& Session::Library(std::string_view name,
                                                        std::optional<std::string_view> fingerprint) {
  auto known = std::ranges::find(libraries_, name, &KnownLibrary::name);
  if (known == libraries_.end()) {
    if (libraries_.size() == kLibrariesRemembered) libraries_.pop_back();
    auto version = services_.Get(name);
    known = libraries_.insert(libraries_.end(), {.name = std::string(name), .version = std::move(version)});
  }
  if (fingerprint && known->fingerprint.empty()) known->fingerprint = known->version->Fingerprint();
  if (fingerprint && known->fingerprint != *fingerprint) {
    throw Error(ErrorKind::kChanged, fmt::format("library {} has the fingerprint {}, not {}", name, known->fingerprint,
                                                 Quoted(*fingerprint)));
  }
  return known->version;
}

ReplyWriter& Session::Reply() {
  questions_.Flush();
  return replies_.Tail();
}

void Session::Fail(const Error& error) {
  Reply().Failure(error);
  services_.RecordError(error.Kind(), 1);
}

void Session::Submit(Change change, std::string_view command, std::size_t bytes, bool text) {
  questions_.Flush();
  const ReplyQueue::Place place = replies_.Open();
  bytes += kChangeOverhead;
  ++changes_away_;
  hub_.ChangeStarted(bytes);
  change.done = [&hub = hub_, id = id_, place, bytes, text](Change::Outcome finished) {
    hub.Send(id, [&hub, place, bytes, text, outcome = std::move(finished)](Session* session) {
      hub.ChangeFinished(bytes);
      if (session != nullptr) session->FinishChange(place, outcome, text);
    });
  };
  services_.Submit(std::move(change), command, address_);
}

void Session::FinishChange(ReplyQueue::Place place, const Change::Outcome& outcome, bool text) {
  --changes_away_;
  if (dropped_) return;
  ReplyWriter& out = replies_.At(place);
  if (const auto* number = std::get_if<std::uint64_t>(&outcome)) {
    out.Integer(*number);
  } else if (const auto* error = std::get_if<Error>(&outcome)) {
    out.Failure(*error);
    services_.RecordError(error->Kind(), 1);
  } else if (const auto* learned = std::get_if<Learned>(&outcome); learned == nullptr) {
    out.Status("OK");
  } else if (text) {
    out.Array(learned->results.size());
    for (const Result& result : learned->results) WriteTextResult(out, result, *learned->labels);
  } else {
    out.Packed<Result>(learned->results);
  }
  replies_.Close(place);
}

void Session::Quit() {
  questions_.Flush();
  closing_ = true;
  unparsed_ = false;
  held_ = nullptr;
}

void Session::Close(const Error& reason) {
  if (closing_) return;
  Fail(reason);
  if (reason.Kind() != ErrorKind::kShutdown) complaint_ = reason.what();
  Quit();
}

void Session::Abandon() {
  questions_.Abandon(ShuttingDown());
  Close(ShuttingDown());
}

void Session::Drop(std::string complaint) {
  Quit();
  dropped_ = true;
  complaint_ = std::move(complaint);
  questions_.Forget();
  replies_.Clear();
  hub_.UnreadChanged(std::exchange(unread_, 0), 0);
}

void Session::CheckUnread() {
  const std::size_t unsent = replies_.Unsent();
  const std::size_t limit = GetSettings().max_unread.bytes;
  if (unsent > limit) return Drop(fmt::format("its unread replies pass max_unread ({} bytes)", limit));
  hub_.UnreadChanged(std::exchange(unread_, unsent), unsent);
}

}  // namespace glyphd
