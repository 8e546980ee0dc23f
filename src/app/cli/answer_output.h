// Gives an answer in the forms that the command line asks for.
#pragma once

#include <functional>
#include <string>

#include "app/answers/documents.h"
#include "app/cli/answer_commands.h"

namespace npuprof::inline app {

Context context_of(const AnswerArguments& arguments);

// The file appears whole or not at all. It is refused if it is an input itself.
void write_answer_file(const AnswerArguments& arguments, const std::filesystem::path& path,
                       const std::string& bytes);

// Prints the JSON or the text, and writes the page, the Markdown and the workbook if they are
// wanted.
void give_answer(const AnswerArguments& arguments, const std::function<Document(Room)>& document,
                 const std::function<std::string()>& json);

}  // namespace npuprof::inline app
