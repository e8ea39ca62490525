// What both ends of a job need of NATS and JetStream. Every failure to reach or use them is Error (kConnection).
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "proto/job.h"

namespace glyphd::job {

// A chunk goes to another worker when its own has been silent for this long.
inline constexpr std::chrono::seconds kAckWait{4};
// How long chunks and results are kept for a submitter that has stopped.
inline constexpr std::chrono::hours kKeepFor{24};

// It must not outlive its Subscription.
class Message {
 public:
  enum class Verdict { kDone, kStillWorking, kHandBack, kGiveUp };

  virtual ~Message() = default;

  [[nodiscard]] virtual std::string_view Subject() const = 0;
  [[nodiscard]] virtual std::string_view ReplySubject() const = 0;
  [[nodiscard]] virtual std::string_view Bytes() const = 0;

  // For chunks only. Deliveries counts this one. A verdict that is lost only makes the chunk come again.
  [[nodiscard]] virtual std::uint64_t Deliveries() const = 0;
  virtual void Tell(Verdict verdict) = 0;
};

// For one thread at a time. It must not outlive its Broker.
class Subscription {
 public:
  virtual ~Subscription() = default;

  // Null if nothing came in time.
  virtual std::unique_ptr<Message> Next(std::chrono::milliseconds wait) = 0;
};

// One connection, which comes back by itself when lost. Safe from any thread.
class Broker {
 public:
  virtual ~Broker() = default;

  // Plain NATS: at most once, to whoever listens now.
  virtual void Publish(const std::string& subject, std::string_view bytes, const std::string& reply_subject = {}) = 0;
  virtual std::unique_ptr<Subscription> Subscribe(const std::string& subject) = 0;
  virtual std::string NewInbox() = 0;

  // Makes whichever of the two streams and the queue's consumer are missing.
  virtual void Provide(const Queue& queue) = 0;
  virtual std::unique_ptr<Subscription> Pull(const Queue& queue) = 0;
  // Returns once a stream has the message.
  virtual void Store(const std::string& subject, std::string_view bytes) = 0;
  virtual bool HasChunk(const std::string& subject) = 0;
  // Null if there is none.
  virtual std::unique_ptr<Message> StoredResult(const std::string& subject) = 0;
  virtual void PurgeResults(const std::string& subjects) = 0;
};

// Throws Error (kInvalid) in a build without NATS.
void RequireNats();

struct Address {
  std::string urls;     // One URL, or those of a cluster with commas between. If any starts with tls://, all need TLS
  std::string ca_file;  // Whom to trust, as PEM, in place of the system's authorities. It implies TLS
};

// Throws Error: kWrongPass if the server refuses the credentials, or TLS is needed and the server lacks it or
// is not trusted, kInvalid for a malformed URL or an unreadable ca_file. No message shows the credentials.
std::unique_ptr<Broker> ConnectBroker(const Address& address, const char* client_name,
                                      std::chrono::milliseconds patience = std::chrono::seconds(2));

}  // namespace glyphd::job
