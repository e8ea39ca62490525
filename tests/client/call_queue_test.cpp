#include "client/core/call_queue.h"

#include <gtest/gtest.h>

namespace glyphd::client {
namespace {

// Commands are single letters: a question is in lower case, and a change in upper case.
class CallQueueTest : public testing::Test {
 protected:
  void Add(std::string_view letters, int seconds = 60) {
    for (const char letter : letters) {
      const auto note = [this, letter](const std::exception_ptr& error, Reply&& reply) {
        try {
          if (error) std::rethrow_exception(error);
          outcomes[letter] += reply.text;
        } catch (const Error& failure) {
          outcomes[letter] += std::string(Name(failure.Kind())) + " " + failure.what();
        }
      };
      queue.Add({.bytes = {letter}, .question = letter >= 'a'}, note, now + std::chrono::seconds(seconds));
    }
  }

  std::string Written() {
    std::string bytes;
    queue.TakeWritable(now, bytes);
    return bytes;
  }

  void Answer(const std::string& text) { queue.OnReply({.type = Reply::Type::kText, .text = text}, now); }
  void Refuse(const std::string& text) { queue.OnReply({.type = Reply::Type::kError, .text = text}, now); }
  void Wait(int seconds) { queue.Expire(now += std::chrono::seconds(seconds)); }

  using Outcomes = std::map<char, std::string>;

  CallQueue queue;
  CallQueue::Time now;
  Outcomes outcomes;
};

TEST_F(CallQueueTest, WritesWhatWaitsTogetherAndAnswersInOrder) {
  Add("ABcd");
  EXPECT_EQ(Written(), "ABcd");
  Answer("1");
  Refuse("NOLIBRARY no such");
  Answer("3");
  EXPECT_EQ(outcomes, (Outcomes{{'A', "1"}, {'B', "NOLIBRARY no such"}, {'c', "3"}}));
}

TEST_F(CallQueueTest, RepeatsABusyQuestionAfterAPauseAndBeforeALaterChange) {
  Add("aB");
  EXPECT_EQ(Written(), "a");
  Refuse("BUSY later");
  EXPECT_EQ(Written(), "");
  now = queue.NextAlarm(now);
  EXPECT_EQ(Written(), "a");
  Answer("1");
  EXPECT_EQ(Written(), "B");
  EXPECT_EQ(outcomes, (Outcomes{{'a', "1"}}));
}

TEST_F(CallQueueTest, RepeatsQuestionsButNoChangeAfterALostConnection) {
  Add("Abc");
  Written();
  Add("D");
  queue.OnLost("gone");
  EXPECT_EQ(outcomes, (Outcomes{{'A', "CONNECTION gone; the change may or may not have been made"}}));
  EXPECT_EQ(Written(), "bc");
}

TEST_F(CallQueueTest, RepeatsEverythingThatAClosingDaemonRefusedOnAnotherConnection) {
  Add("ABc");
  Written();
  Answer("1");
  Refuse("SHUTDOWN closing");
  EXPECT_FALSE(queue.ConnectionSpent());
  Refuse("SHUTDOWN closing");
  Wait(1);
  EXPECT_EQ(Written(), "");
  EXPECT_TRUE(queue.ConnectionSpent());
  queue.OnLost("closed");
  EXPECT_EQ(Written(), "Bc");
}

TEST_F(CallQueueTest, GivesUpOnAQuestionThatKeepsLosingItsConnection) {
  Add("a");
  for (int loss = 0; loss < CallQueue::kMaxLosses; ++loss) {
    EXPECT_EQ(Written(), "a");
    queue.OnLost("gone");
  }
  EXPECT_EQ(outcomes, (Outcomes{{'a', "CONNECTION gone"}}));
  EXPECT_FALSE(queue.HasUnsent());
}

TEST_F(CallQueueTest, DropsALateReplyAndKeepsTheOthersInStep) {
  Add("a", 1);
  Add("b");
  Written();
  Wait(2);
  EXPECT_FALSE(queue.ConnectionSpent());
  Answer("late");
  Answer("2");
  EXPECT_EQ(outcomes, (Outcomes{{'a', "CONNECTION the daemon did not answer in time"}, {'b', "2"}}));
}

TEST_F(CallQueueTest, AbandonsAConnectionThatOwesOnlyExpiredReplies) {
  Add("A", 1);
  Written();
  Wait(2);
  EXPECT_TRUE(queue.ConnectionSpent());
  EXPECT_EQ(outcomes['A'], "CONNECTION the daemon did not answer in time; the change may or may not have been made");
}

TEST_F(CallQueueTest, NeverSendsWhatExpiredWhileItWaited) {
  Add("A", 1);
  Add("B");
  Wait(2);
  EXPECT_EQ(Written(), "B");
  EXPECT_EQ(outcomes['A'], "CONNECTION the daemon did not answer in time");
}

TEST_F(CallQueueTest, ReportsBusyWhenThatIsHowItsTimeWentBy) {
  Add("a", 1);
  Written();
  Refuse("BUSY later");
  Wait(2);
  EXPECT_TRUE(outcomes['a'].starts_with("BUSY"));
}

}  // namespace
}  // namespace glyphd::client
