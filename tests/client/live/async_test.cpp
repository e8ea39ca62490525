#include <thread>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "glyphd/async_client.h"
#include "tests/client/live/fixture.h"

namespace glyphd::client {
namespace {

namespace asio = boost::asio;

asio::awaitable<void> NoteMatch(Client& client, std::string_view library, Record record, std::string& outcome) {
  const auto thread = std::this_thread::get_id();
  try {
    auto command = Score(library, record);
    const Result result = co_await AsyncCall(client, std::move(command), asio::use_awaitable);
    outcome = std::to_string(result.id);
  } catch (const Error& error) {
    outcome = Name(error.Kind());
  }
  EXPECT_EQ(std::this_thread::get_id(), thread);
}

TEST_F(Live, CoroutinesGetTheirOwnAnswersOnTheirOwnThread) {
  asio::io_context io;
  std::vector<std::string> outcomes(500);
  for (unsigned i = 0; i < outcomes.size(); ++i) {
    asio::co_spawn(io, NoteMatch(client, i == 0 ? "absent" : "shades", Shade(i), outcomes[i]), asio::detached);
  }
  io.run();
  EXPECT_EQ(outcomes[0], "NOLIBRARY");
  for (unsigned i = 1; i < outcomes.size(); ++i) EXPECT_EQ(outcomes[i], std::to_string(i % kEntries));
}

TEST_F(Live, CancellationEndsTheWaitOnce) {
  Client unanswered({.address = testing::TempDir() + "glyphd-absent/socket", .connect_wait = std::chrono::hours(1)});
  asio::io_context io;
  asio::cancellation_signal signal;
  std::vector<std::exception_ptr> outcomes;
  const auto note = [&](const std::exception_ptr& error, Done /*done*/) { outcomes.push_back(error); };
  const auto token = asio::bind_cancellation_slot(signal.slot(), asio::bind_executor(io, note));

  AsyncCall(unanswered, Ping(), token);
  signal.emit(asio::cancellation_type::terminal);
  signal.emit(asio::cancellation_type::terminal);
  io.run();
  ASSERT_EQ(outcomes.size(), 1U);
  EXPECT_THROW(std::rethrow_exception(outcomes[0]), boost::system::system_error);

  io.restart();
  AsyncCall(client, Ping(), token);
  io.run();
  signal.emit(asio::cancellation_type::terminal);
  io.restart();
  io.run();
  ASSERT_EQ(outcomes.size(), 2U);
  EXPECT_FALSE(outcomes[1]);
}

}  // namespace
}  // namespace glyphd::client
