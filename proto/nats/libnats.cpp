#include <fmt/core.h>
#include <nats/nats.h>
#include <strings.h>

#include <sstream>
#include <utility>
#include <vector>

#include "glyphd/error.h"
#include "proto/nats/broker.h"

namespace glyphd::job {
namespace {

constexpr std::int64_t kApiWaitMs = 3000;
constexpr std::int64_t kReconnectWaitMs = 200;
constexpr std::int64_t kPingIntervalMs = 5000;
constexpr std::int64_t kHandBackDelayMs = 250;
constexpr std::int64_t kLastFlushMs = 500;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

std::int64_t Nanoseconds(std::chrono::nanoseconds duration) { return duration.count(); }

std::string CauseOf(natsStatus status) {
  if (status == NATS_NO_RESPONDERS) return "JetStream does not answer; start nats-server with it enabled";
  if (status == NATS_SECURE_CONNECTION_WANTED)
    return "it does not require TLS, so nothing was sent; give nats-server a tls block";
  // libnats puts its own source file and line first: "(js.c:123): text".
  natsStatus last = NATS_OK;
  const char* detail = nats_GetLastError(&last);
  std::string_view cause = last == status && detail != nullptr ? detail : natsStatus_GetText(status);
  if (cause.starts_with('(') && cause.find("): ") != std::string_view::npos) cause.remove_prefix(cause.find("): ") + 3);
  return std::string(cause);
}

void CheckNats(natsStatus status, std::string_view doing) {
  if (status != NATS_OK) throw Error(ErrorKind::kConnection, fmt::format("NATS cannot {}: {}", doing, CauseOf(status)));
}

class NatsMessage final : public Message {
 public:
  explicit NatsMessage(natsMsg* message) : message_(message, natsMsg_Destroy) {}

  [[nodiscard]] std::string_view Subject() const override { return natsMsg_GetSubject(message_.get()); }

  [[nodiscard]] std::string_view ReplySubject() const override {
    const char* subject = natsMsg_GetReply(message_.get());
    return subject == nullptr ? "" : subject;
  }

  [[nodiscard]] std::string_view Bytes() const override {
    return {natsMsg_GetData(message_.get()), static_cast<std::size_t>(natsMsg_GetDataLength(message_.get()))};
  }

  [[nodiscard]] std::uint64_t Deliveries() const override {
    jsMsgMetaData* data = nullptr;
    CheckNats(natsMsg_GetMetaData(&data, message_.get()), "count a chunk's deliveries");
    return Owned<jsMsgMetaData>(data, jsMsgMetaData_Destroy)->NumDelivered;
  }

  void Tell(Verdict verdict) override {
    if (verdict == Verdict::kDone) natsMsg_Ack(message_.get(), nullptr);
    if (verdict == Verdict::kStillWorking) natsMsg_InProgress(message_.get(), nullptr);
    if (verdict == Verdict::kHandBack) natsMsg_NakWithDelay(message_.get(), kHandBackDelayMs, nullptr);
    if (verdict == Verdict::kGiveUp) natsMsg_Term(message_.get(), nullptr);
  }

 private:
  Owned<natsMsg> message_;
};

class NatsSubscription final : public Subscription {
 public:
  NatsSubscription(natsConnection* connection, natsSubscription* subscription, bool pulls)
      : connection_(connection), subscription_(subscription, natsSubscription_Destroy), pulls_(pulls) {}

  // libnats 3.4 crashes if a subscription is freed while its reading thread hands it a message. Once the server has
  // answered a flush, that thread is past any such message.
  ~NatsSubscription() override {
    natsSubscription_Unsubscribe(subscription_.get());
    if (natsConnection_Status(connection_) == NATS_CONN_STATUS_CONNECTED)
      natsConnection_FlushTimeout(connection_, kLastFlushMs);
  }

  std::unique_ptr<Message> Next(std::chrono::milliseconds wait) override {
    natsMsg* message = nullptr;
    const natsStatus status =
        pulls_ ? Fetch(message, wait) : natsSubscription_NextMsg(&message, subscription_.get(), wait.count());
    if (status == NATS_TIMEOUT || status == NATS_NOT_FOUND || (status == NATS_NO_RESPONDERS && !pulls_)) return nullptr;
    CheckNats(status, "deliver a message");
    return message == nullptr ? nullptr : std::make_unique<NatsMessage>(message);
  }

 private:
  natsStatus Fetch(natsMsg*& message, std::chrono::milliseconds wait) {
    natsMsgList list{};
    const natsStatus status = natsSubscription_Fetch(&list, subscription_.get(), 1, wait.count(), nullptr);
    if (list.Count > 0) message = std::exchange(list.Msgs[0], nullptr);
    natsMsgList_Destroy(&list);
    return status;
  }

  natsConnection* connection_;  // Which the subscription keeps alive
  Owned<natsSubscription> subscription_;
  bool pulls_;
};

class NatsBroker final : public Broker {
 public:
  explicit NatsBroker(natsConnection* connection) : connection_(connection, natsConnection_Destroy) {
    jsOptions options = Defaults();
    jsCtx* context = nullptr;
    CheckNats(natsConnection_JetStream(&context, connection, &options), "open JetStream");
    context_.reset(context);
  }

  void Publish(const std::string& subject, std::string_view bytes, const std::string& reply_subject) override {
    RequireLink();
    const int size = static_cast<int>(bytes.size());
    CheckNats(reply_subject.empty() ? natsConnection_Publish(connection_.get(), subject.c_str(), bytes.data(), size)
                                    : natsConnection_PublishRequest(connection_.get(), subject.c_str(),
                                                                    reply_subject.c_str(), bytes.data(), size),
              "publish");
  }

  std::unique_ptr<Subscription> Subscribe(const std::string& subject) override {
    natsSubscription* subscription = nullptr;
    CheckNats(natsConnection_SubscribeSync(&subscription, connection_.get(), subject.c_str()), "subscribe");
    return std::make_unique<NatsSubscription>(connection_.get(), subscription, false);
  }

  std::string NewInbox() override {
    natsInbox* inbox = nullptr;
    CheckNats(natsInbox_Create(&inbox), "make an inbox");
    return Owned<natsInbox>(inbox, natsInbox_Destroy).get();
  }

  void Provide(const Queue& queue) override {
    ProvideStream(kChunkStream, kChunkSubjects, js_WorkQueuePolicy);
    ProvideStream(kResultStream, kResultSubjects, js_LimitsPolicy);
    const std::string name = queue.Name();
    const std::string subjects = queue.ChunkSubjects();
    jsConsumerInfo* info = nullptr;
    natsStatus status = js_GetConsumerInfo(&info, Context(), kChunkStream, name.c_str(), nullptr, nullptr);
    jsConsumerInfo_Destroy(info);
    if (status == NATS_NOT_FOUND) {
      jsConsumerConfig config;
      jsConsumerConfig_Init(&config);
      config.Durable = name.c_str();
      config.FilterSubject = subjects.c_str();
      config.AckPolicy = js_AckExplicit;
      config.AckWait = Nanoseconds(kAckWait);
      config.MaxAckPending = -1;
      config.MaxWaiting = 1 << 16;
      config.InactiveThreshold = Nanoseconds(kKeepFor);
      status = js_AddConsumer(nullptr, Context(), kChunkStream, &config, nullptr, nullptr);
    }
    CheckNats(status, "make the job's queue");
  }

  std::unique_ptr<Subscription> Pull(const Queue& queue) override {
    const std::string name = queue.Name();
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = kChunkStream;
    options.Consumer = name.c_str();
    natsSubscription* subscription = nullptr;
    CheckNats(js_PullSubscribe(&subscription, Context(), queue.ChunkSubjects().c_str(), name.c_str(), nullptr, &options,
                               nullptr),
              "open the job's queue");
    return std::make_unique<NatsSubscription>(connection_.get(), subscription, true);
  }

  void Store(const std::string& subject, std::string_view bytes) override {
    CheckNats(
        js_Publish(nullptr, Context(), subject.c_str(), bytes.data(), static_cast<int>(bytes.size()), nullptr, nullptr),
        "store a message");
  }

  bool HasChunk(const std::string& subject) override {
    jsOptions options = Defaults();
    options.Stream.Info.SubjectsFilter = subject.c_str();
    jsStreamInfo* info = nullptr;
    CheckNats(js_GetStreamInfo(&info, Context(), kChunkStream, &options, nullptr), "look for a chunk");
    const Owned<jsStreamInfo> owned(info, jsStreamInfo_Destroy);
    return info->State.Subjects != nullptr && info->State.Subjects->Count > 0;
  }

  std::unique_ptr<Message> StoredResult(const std::string& subject) override {
    natsMsg* message = nullptr;
    const natsStatus status = js_GetLastMsg(&message, Context(), kResultStream, subject.c_str(), nullptr, nullptr);
    if (status == NATS_NOT_FOUND) return nullptr;
    CheckNats(status, "read a result");
    return std::make_unique<NatsMessage>(message);
  }

  void PurgeResults(const std::string& subjects) override {
    jsOptions options = Defaults();
    options.Stream.Purge.Subject = subjects.c_str();
    CheckNats(js_PurgeStream(Context(), kResultStream, &options, nullptr), "delete results");
  }

 private:
  static jsOptions Defaults() {
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = kApiWaitMs;
    return options;
  }

  // Without it libnats would buffer the request, and the caller would wait out its time.
  void RequireLink() const {
    if (natsConnection_Status(connection_.get()) != NATS_CONN_STATUS_CONNECTED) {
      throw Error(ErrorKind::kConnection, "the connection to NATS is lost");
    }
  }

  jsCtx* Context() {
    RequireLink();
    return context_.get();
  }

  // One that is there already stays as it is: an operator may have given it replicas or limits.
  void ProvideStream(const char* name, const char* subjects, jsRetentionPolicy retention) {
    jsStreamInfo* info = nullptr;
    natsStatus status = js_GetStreamInfo(&info, Context(), name, nullptr, nullptr);
    jsStreamInfo_Destroy(info);
    if (status == NATS_NOT_FOUND) {
      jsStreamConfig config;
      jsStreamConfig_Init(&config);
      config.Name = name;
      config.Subjects = &subjects;
      config.SubjectsLen = 1;
      config.Retention = retention;
      config.Storage = js_FileStorage;
      config.MaxAge = Nanoseconds(kKeepFor);
      status = js_AddStream(nullptr, Context(), &config, nullptr, nullptr);
    }
    CheckNats(status, fmt::format("make the stream {}", name));
  }

  Owned<natsConnection> connection_;
  Owned<jsCtx> context_{nullptr, jsCtx_Destroy};
};

}  // namespace

void RequireNats() {}

std::unique_ptr<Broker> ConnectBroker(const Address& address, const char* client_name,
                                      std::chrono::milliseconds patience) {
  std::vector<std::string> servers;
  std::istringstream list(address.urls);
  for (std::string server; std::getline(list >> std::ws, server, ',');) servers.push_back(server);
  std::vector<const char*> pointers;
  std::string places;
  bool tls = !address.ca_file.empty();
  for (const std::string& server : servers) {
    pointers.push_back(server.c_str());
    tls = tls || strncasecmp(server.c_str(), "tls://", 6) == 0;  // libnats itself ignores the scheme
    if (server.find('@') != std::string::npos) places.clear();   // What came before may be part of a password
    places += (places.empty() ? "" : ",") + server.substr(server.rfind('@') + 1);
  }

  natsOptions* options = nullptr;
  CheckNats(natsOptions_Create(&options), "start");
  const Owned<natsOptions> owned(options, natsOptions_Destroy);
  for (const natsStatus status :
       {natsOptions_SetServers(options, pointers.data(), static_cast<int>(pointers.size())),
        natsOptions_SetName(options, client_name), natsOptions_SetMaxReconnect(options, -1),
        natsOptions_SetReconnectWait(options, kReconnectWaitMs), natsOptions_SetPingInterval(options, kPingIntervalMs),
        natsOptions_SetSendAsap(options, true), natsOptions_SetTimeout(options, patience.count())}) {
    CheckNats(status, "take its options");
  }
  if (tls) CheckNats(natsOptions_SetSecure(options, true), "use TLS");
  if (!address.ca_file.empty() && natsOptions_LoadCATrustedCertificates(options, address.ca_file.c_str()) != NATS_OK) {
    throw Error(ErrorKind::kInvalid, fmt::format("cannot read PEM certificates from {}", address.ca_file));
  }

  natsConnection* connection = nullptr;
  const natsStatus status = natsConnection_Connect(&connection, options);
  if (status == NATS_OK) return std::make_unique<NatsBroker>(connection);
  if (status == NATS_INVALID_ARG) {
    throw Error(
        ErrorKind::kInvalid,
        fmt::format("'{}' is not a NATS address such as nats://HOST:4222, or a password holds a comma", places));
  }
  if (status == NATS_SSL_ERROR || status == NATS_SECURE_CONNECTION_WANTED) {
    throw Error(
        ErrorKind::kWrongPass,
        fmt::format(
            "cannot connect to NATS at {} with TLS: {}{}", places, CauseOf(status),
            status == NATS_SSL_ERROR && address.ca_file.empty() ? "; --nats-ca names a private authority" : ""));
  }
  throw Error(status == NATS_CONNECTION_AUTH_FAILED ? ErrorKind::kWrongPass : ErrorKind::kConnection,
              fmt::format("cannot connect to NATS at {}: {}", places, natsStatus_GetText(status)));
}

}  // namespace glyphd::job
