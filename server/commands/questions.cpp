// Reading the commands that ask questions.
#include <algorithm>
#include <limits>

#include "glyphd/encoder.h"
#include "proto/hex.h"
#include "server/commands/arguments.h"
#include "server/commands/handlers.h"

namespace glyphd::commands {
namespace {

constexpr unsigned kQuestionOptions = Options::kIds | Options::kLabelled | Options::kText | Options::kIf;

QuestionCommand CheckQuestion(const Context& context, const Command& command, const Options& options, Question question,
                              ReplyForm form, std::size_t records_word) {
  if (options.ids.size() % sizeof(std::uint32_t) != 0) {
    Refuse("IDS takes packed ids of 4 bytes each, but there are {} bytes", options.ids.size());
  }
  question.labelled = options.Has(Options::kLabelled);
  question.distinct |= options.Has(Options::kDistinct);
  if (options.Has(Options::kMargin)) {
    const std::uint64_t margin = ReadNumber(options.margin, "MARGIN", 0, std::numeric_limits<std::uint32_t>::max());
    question.margin = std::min<std::uint64_t>(margin, kLoosestBound);
  }
  return {context.Library(command[1], options.Fingerprint()), question, form, records_word, options.ids_index};
}

QuestionCommand AskOfRecords(const Context& context, const Command& command, std::size_t records_word,
                             const Question& question, ReplyForm text_form, unsigned more_options = 0) {
  const Options options = ReadOptions(command, records_word + 1, kQuestionOptions | more_options);
  const bool text = options.Has(Options::kText);
  if (!text) CheckRecordBytes(command[records_word]);
  return CheckQuestion(context, command, options, question, text ? text_form : ReplyForm::kPacked, records_word);
}

}  // namespace

QuestionCommand Score(const Context& context, const Command& command) {
  return AskOfRecords(context, command, 2, {}, ReplyForm::kTextBest);
}

QuestionCommand Top(const Context& context, const Command& command) {
  const auto k = static_cast<std::uint32_t>(ReadNumber(command[2], "k", 1, kMaxTop));
  return AskOfRecords(context, command, 3, {.k = k}, ReplyForm::kText, Options::kDistinct | Options::kMargin);
}

QuestionCommand Within(const Context& context, const Command& command) {
  return AskOfRecords(context, command, 2, {.kind = Question::Kind::kWithin}, ReplyForm::kText);
}

QuestionCommand Scores(const Context& context, const Command& command) {
  return AskOfRecords(context, command, 2, {.kind = Question::Kind::kScores}, ReplyForm::kText);
}

QuestionCommand Match(const Context& context, const Command& command) {
  constexpr int kMostPixels = std::numeric_limits<int>::max();
  const auto width = static_cast<int>(ReadNumber(command[2], "the width", 1, kMostPixels));
  const auto height = static_cast<int>(ReadNumber(command[3], "the height", 1, kMostPixels));
  const Options options = ReadOptions(command, 5, kQuestionOptions);
  QuestionCommand asked = CheckQuestion(context, command, options, {.k = 2, .distinct = true}, ReplyForm::kMatch, 4);
  asked.library->RequireImagesOf(kEncoderName);
  const std::string decoded = options.Has(Options::kText) ? DecodeHex(command[4]) : "";
  const std::string_view pixels = options.Has(Options::kText) ? decoded : command[4];
  asked.image = Encode({{reinterpret_cast<const std::uint8_t*>(pixels.data()), pixels.size()}, width, height});
  return asked;
}

}  // namespace glyphd::commands
