#include "app/cli/answer_output.h"

#include "base/error.h"
#include "write/output_file.h"

namespace npuprof::inline app {

Context context_of(const AnswerArguments& arguments) {
  return {.language = arguments.language == "zh" ? Language::kChinese : Language::kEnglish};
}

void write_answer_file(const AnswerArguments& arguments, const std::filesystem::path& path,
                       const std::string& bytes) {
  for (const std::filesystem::path& input : {arguments.path, arguments.other_path}) {
    if (std::error_code ignored; std::filesystem::equivalent(path, input, ignored))
      throw UsageError(path.string() + ": is the input; choose another file for the answer");
  }
  OutputFile file(std::filesystem::absolute(path));
  file.append(bytes);
  file.finish();
  file.publish();
}

void give_answer(const AnswerArguments& arguments, const std::function<Document(Room)>& document,
                 const std::function<std::string()>& json) {
  constexpr std::string_view kTool = "npuprof " NPUPROF_VERSION;
  const Language language = context_of(arguments).language;
  if (arguments.writes_documents()) {
    const Document page = document(Room::kPage);
    if (!arguments.html.empty())
      write_answer_file(arguments, arguments.html, as_html_page(page, language, kTool));
    if (!arguments.workbook.empty())
      write_answer_file(arguments, arguments.workbook, as_workbook(page, language, kTool));
    if (!arguments.markdown.empty())
      write_answer_file(arguments, arguments.markdown, as_markdown(page, language, kTool));
  }
  fmt::print("{}",
             arguments.as_json
                 ? json() + "\n"
                 : as_text(document(arguments.prints_all ? Room::kPage : Room::kScreen), language));
}

}  // namespace npuprof::inline app
