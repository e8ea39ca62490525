#include "server/jobs/worker.h"

#include <spdlog/spdlog.h>

#include <future>
#include <map>

#include "engine/model/out_of_memory.h"
#include "server/commands/arguments.h"
#include "server/commands/replies.h"
#include "server/commands/table.h"

namespace glyphd {
namespace {

// While one chunk is scored, another is fetched and a third one's result stored.
constexpr int kThreadsPerQueue = 3;
constexpr std::size_t kMaxQueuesAtOnce = 32;
constexpr std::uint64_t kQueueClient = 0;  // All chunks take turns as one client
constexpr std::uint64_t kMaxDeliveries = 5;
constexpr std::chrono::milliseconds kWorkerTick{200};
constexpr std::chrono::seconds kQueueLinger{3};

// It lasts as long as the parser.
Command& ParseChunkCommand(RequestParser& parser, std::string_view bytes, const Settings& settings) {
  while (!bytes.empty()) {
    const std::span<char> space = parser.Space();
    const std::size_t size = bytes.copy(space.data(), space.size());
    bytes.remove_prefix(size);
    parser.Filled(size);
    if (Command* command = parser.Next({settings.max_frame.bytes, settings.max_arguments})) return *command;
  }
  Refuse("it holds no whole command");
}

// Part 0 goes last: whoever finds it finds the rest.
void StoreReply(job::Broker& broker, const job::Message& chunk, std::string_view reply) {
  const std::vector<std::string> parts = job::EncodeParts(reply);
  for (auto part = static_cast<std::uint32_t>(parts.size()); part-- > 0;) {
    broker.Store(job::ResultSubject(chunk.Subject(), part), parts[part]);
  }
}

}  // namespace

JobWorker::JobWorker(job::Address address, std::function<Context()> context)
    : address_(std::move(address)), context_(std::move(context)) {
  try {
    job::ConnectBroker(address_, "glyphd", std::chrono::milliseconds(10));  // Only to have the URL parsed
  } catch (const Error& error) {
    if (error.Kind() == ErrorKind::kInvalid) throw;  // Trying again cannot mend it
  }
  thread_ = std::thread([this] { Run(); });
}

JobWorker::~JobWorker() {
  Stop();
  thread_.join();
}

void JobWorker::Run() {
  for (std::string reported; !stopping_;) {
    const auto error = ErrorOf([&] {
      const auto broker = job::ConnectBroker(address_, "glyphd");
      reported.clear();
      Listen(*broker);
    });
    if (!error) continue;
    if (reported != error->what()) spdlog::warn("{}; trying again", error->what());
    ErrorOf([&] { reported = error->what(); });
    std::this_thread::sleep_for(kWorkerTick);
  }
}

void JobWorker::Listen(job::Broker& broker) {
  const auto calls = broker.Subscribe(job::kCallSubjects);
  spdlog::info("taking jobs from NATS");
  std::map<job::Queue, QueueThreads> queues;
  while (!stopping_) {
    const auto call = calls->Next(kWorkerTick);
    std::erase_if(queues, [](const auto& each) { return each.second.working == 0; });
    if (!call || call->ReplySubject().empty()) continue;

    job::Queue queue{job::LibraryOfCall(call->Subject())};
    queue.fingerprint = FingerprintOf(queue.library);
    if (queue.fingerprint.empty()) continue;
    try {
      broker.Publish(std::string(call->ReplySubject()), queue.fingerprint);
    } catch (const Error&) {
      continue;  // The submitter calls again
    }
    if (call->Bytes() != queue.fingerprint || (queues.size() == kMaxQueuesAtOnce && !queues.contains(queue))) continue;

    QueueThreads& threads = queues[queue];
    threads.called = std::chrono::steady_clock::now();
    if (!threads.all.empty()) continue;
    spdlog::info("working on jobs for library '{}' ({})", queue.library, queue.fingerprint);
    threads.working = kThreadsPerQueue;
    for (int thread = 0; thread < kThreadsPerQueue; ++thread) {
      threads.all.emplace_back([this, &broker, queue, &threads] {
        ErrorOf([&] { Work(broker, queue, threads); });  // Without memory, it leaves its chunk to come again
        --threads.working;
      });
    }
  }
}

void JobWorker::Work(job::Broker& broker, const job::Queue& queue, const QueueThreads& threads) {
  std::unique_ptr<job::Subscription> chunks;
  while (!stopping_ && Holds(queue)) {
    try {
      if (!chunks) chunks = broker.Pull(queue);
      if (const auto message = chunks->Next(kWorkerTick)) {
        Take(broker, queue, *message);
        continue;
      }
    } catch (const Error& error) {
      spdlog::debug("{}", error.what());
      chunks.reset();
      std::this_thread::sleep_for(kWorkerTick);
    }
    if (std::chrono::steady_clock::now() - threads.called.load() > kQueueLinger) return;
  }
}

void JobWorker::Take(job::Broker& broker, const job::Queue& queue, job::Message& message) {
  using Verdict = job::Message::Verdict;
  const bool spent = message.Deliveries() > kMaxDeliveries;
  std::optional<std::string> reply;
  try {
    // Checked before anything else is done with it, in case it is what brings workers down.
    if (spent) {
      throw Error(ErrorKind::kInvalid,
                  fmt::format("workers took it {} times and stored no answer; see their logs", kMaxDeliveries));
    }
    const job::Chunk chunk = job::DecodeChunk(message.Bytes());
    if (chunk.queue != queue) throw Error(ErrorKind::kInvalid, "it names another library than its subject does");
    if (Holds(queue)) reply = Answer(chunk.command, message);
    if (!reply || !Holds(queue)) {
      message.Tell(Verdict::kHandBack);
      return;
    }
  } catch (const Error& error) {
    spdlog::error("a chunk for library '{}' cannot be answered: {}", queue.library, error.what());
    reply = fmt::format("-ERR a chunk cannot be answered: {}\r\n", error.what());
  }

  try {
    StoreReply(broker, message, *reply);
    message.Tell(Verdict::kDone);
  } catch (const Error& error) {
    spdlog::warn("a result for library '{}' was not stored: {}", queue.library, error.what());
    message.Tell(spent ? Verdict::kGiveUp : Verdict::kHandBack);
  }
}

std::optional<std::string> JobWorker::Answer(std::string_view bytes, job::Message& message) {
  const Context context = context_();
  RequestParser parser;
  const Command& command = ParseChunkCommand(parser, bytes, *context.settings);
  if (command.Lost()) throw std::bad_alloc();
  ReplyWriter out;
  try {
    const CommandSpec* spec = FindCommand(command[0]);
    if (spec == nullptr) throw UnknownCommand(command[0]);
    CheckArity(*spec, command);
    if (const auto* read = std::get_if<commands::Asks*>(&spec->handler))
      return Score(context, **read, command, message);
    const auto* shows = std::get_if<commands::Shows*>(&spec->handler);
    if (shows == nullptr) {
      throw Error(ErrorKind::kReadOnly,
                  fmt::format("a job only reads libraries: send {} to a daemon's port", spec->name));
    }
    (*shows)(context, command, out);
  } catch (const Error& error) {
    out.Truncate(0);
    out.Failure(error);
    context.telemetry.RecordError(error.Kind());
  }
  return std::string(out.Bytes());
}

// A busy daemon keeps the chunk: handing it back would count against it.
std::optional<std::string> JobWorker::Score(const Context& context, commands::Asks& read, const Command& command,
                                            job::Message& message) {
  const auto start = std::chrono::steady_clock::now();
  const QuestionCommand asked = read(context, command);
  const auto run = std::make_shared<glyphd::Run>();
  run->Begin(asked, command[1], context.settings->max_reply.bytes);
  run->AddMember(kQueueClient, {nullptr, Protocol::kResp2, FindCommand(command[0])->name});
  std::vector<Record> decoded;
  run->Add(command, asked, RecordBytes(asked, command, decoded));
  do {
    std::future<Job::Outcome> scored = context.engine.Ask(run->MakeJob());
    while (scored.wait_for(job::kAckWait / 4) == std::future_status::timeout) {
      message.Tell(job::Message::Verdict::kStillWorking);
    }
    Job::Outcome outcome = scored.get();
    if (const auto* error = std::get_if<Error>(&outcome); error == nullptr || error->Kind() != ErrorKind::kBusy) {
      std::string reply;
      for (const ReplyBlock& block : RunWriter(*run, std::move(outcome), context.telemetry).WriteNext())
        reply += block.bytes;
      context.telemetry.RecordAnswered(std::array{run->FinishedBy(0, std::chrono::steady_clock::now() - start)});
      return reply;
    }
    message.Tell(job::Message::Verdict::kStillWorking);
  } while (!stopping_);
  return std::nullopt;
}

std::string JobWorker::FingerprintOf(const std::string& library) const {
  try {
    return context_().engine.Libraries().Get(library)->Fingerprint();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace glyphd
