// The questions.
#include <limits>

#include "glyphd/encoder.h"
#include "proto/hex.h"
#include "server/commands/arguments.h"
#include "server/commands/handlers.h"

namespace glyphd::commands {
namespace {

constexpr unsigned kQuestionOptions = Options::kIds | Options::kLabelled | Options::kText | Options::kIf;

Asking CheckQuestion(Session& session, const Command& command, const Options& options, Question question,
                     ReplyForm form) {
  if (options.ids.size() % sizeof(std::uint32_t) != 0) {
    Refuse("IDS takes packed ids of 4 bytes each, but there are {} bytes", options.ids.size());
  }
  const std::shared_ptr<const Snapshot>& library = session.Library(command[1], options.Fingerprint());
  question.labelled = options.Has(Options::kLabelled);
  question.distinct |= options.Has(Options::kDistinct);
  return {library, question, form, options.Has(Options::kIds) ? std::optional(options.ids) : std::nullopt};
}

void AskOfRecords(Session& session, Command& command, std::size_t records, const Question& question,
                  ReplyForm text_form, unsigned more_options = 0) {
  const Options options = ReadOptions(command, records + 1, kQuestionOptions | more_options);
  const bool text = options.Has(Options::kText);
  if (!text) CheckRecordBytes(command[records]);
  Asking asking = CheckQuestion(session, command, options, question, text ? text_form : ReplyForm::kPacked);
  Questions& questions = session.GetQuestions();
  do {
    if (asking.ids) asking.ids = command[options.ids_index];
    text ? questions.AskHex(asking, command[records]) : questions.Ask(asking, command, records);
  } while (session.NextAlike(records, asking.ids ? options.ids_index : records));
}

}  // namespace

void Score(Session& session, Command& command) { AskOfRecords(session, command, 2, {}, ReplyForm::kTextBest); }

void Top(Session& session, Command& command) {
  const auto k = static_cast<std::uint32_t>(ReadNumber(command[2], "k", 1, kMaxTop));
  AskOfRecords(session, command, 3, {.k = k}, ReplyForm::kText, Options::kDistinct);
}

void Within(Session& session, Command& command) {
  AskOfRecords(session, command, 2, {.kind = Question::Kind::kWithin}, ReplyForm::kText);
}

void Scores(Session& session, Command& command) {
  AskOfRecords(session, command, 2, {.kind = Question::Kind::kScores}, ReplyForm::kText);
}

void Match(Session& session, Command& command) {
  constexpr int kMostPixels = std::numeric_limits<int>::max();
  const auto width = static_cast<int>(ReadNumber(command[2], "the width", 1, kMostPixels));
  const auto height = static_cast<int>(ReadNumber(command[3], "the height", 1, kMostPixels));
  const Options options = ReadOptions(command, 5, kQuestionOptions);
  const Asking asking = CheckQuestion(session, command, options, {.k = 2, .distinct = true}, ReplyForm::kMatch);
  if (const std::string& encoder = asking.library->Encoder(); !encoder.empty() && encoder != kEncoderName) {
    Refuse("library {} was made with the encoder {}, and this daemon has {}: send that encoder's records with TOP",
           Quoted(command[1]), Quoted(encoder), Quoted(kEncoderName));
  }
  const std::string decoded = options.Has(Options::kText) ? DecodeHex(command[4]) : "";
  const std::string_view pixels = options.Has(Options::kText) ? decoded : command[4];
  const Record record = Encode({{reinterpret_cast<const std::uint8_t*>(pixels.data()), pixels.size()}, width, height});
  session.GetQuestions().Ask(asking, {&record, 1});
}

}  // namespace glyphd::commands
