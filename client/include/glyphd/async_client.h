// A Client's commands as Asio operations, for coroutines, callbacks or any other completion token.
//
//   glyphd::Result result = co_await glyphd::client::AsyncCall(client, Score("book", record), asio::use_awaitable);
#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/error.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/system/system_error.hpp>

#include "glyphd/client.h"

namespace glyphd::client {
namespace detail {

// Hands the first outcome, the answer or a cancellation, to the handler on its own executor.
template <class Value, class Handler>
class Completion {
 public:
  explicit Completion(Handler handler) {
    auto work = boost::asio::make_work_guard(boost::asio::get_associated_executor(handler));
    waiting_.emplace(Waiting{std::move(handler), std::move(work)});
  }

  void Finish(std::exception_ptr error, Value value) {
    const std::scoped_lock lock(mutex_);
    if (!waiting_) return;
    const auto executor = waiting_->work.get_executor();
    boost::asio::post(executor,
                      [waiting = std::move(*waiting_), error = std::move(error), value = std::move(value)]() mutable {
                        boost::asio::get_associated_cancellation_slot(waiting.handler).clear();
                        std::move(waiting.handler)(error, std::move(value));
                      });
    waiting_.reset();
  }

 private:
  struct Waiting {
    Handler handler;
    boost::asio::executor_work_guard<boost::asio::associated_executor_t<Handler>> work;
  };

  std::mutex mutex_;
  std::optional<Waiting> waiting_;
};

}  // namespace detail

// Completes with (std::exception_ptr, Value). Terminal cancellation ends the wait with operation_aborted; the command
// may still take effect. `channel` outlives the start of the operation, and the handler's execution context outlives
// either the operation or the Client.
template <class Value, class Token>
auto AsyncCall(Channel& channel, Command<Value> command, Token token) {
  const auto start = [&channel]<class Handler>(Handler handler, Command<Value> started) {
    auto slot = boost::asio::get_associated_cancellation_slot(handler);
    auto completion = std::make_shared<detail::Completion<Value, Handler>>(std::move(handler));
    if (slot.is_connected()) {
      slot.assign([weak = std::weak_ptr(completion)](boost::asio::cancellation_type type) {
        const auto alive = weak.lock();
        if (!alive || !(type & boost::asio::cancellation_type::terminal)) return;
        alive->Finish(std::make_exception_ptr(boost::system::system_error(boost::asio::error::operation_aborted)), {});
      });
    }
    Channel::Callback finish = [completion, decode = started.decode](std::exception_ptr error, Reply&& reply) {
      Value value{};
      try {
        if (!error) value = decode(std::move(reply));
      } catch (...) {
        error = std::current_exception();
      }
      completion->Finish(std::move(error), std::move(value));
    };
    channel.Start(std::move(started), std::move(finish));
  };
  return boost::asio::async_initiate<Token, void(std::exception_ptr, Value)>(start, token, std::move(command));
}

}  // namespace glyphd::client
