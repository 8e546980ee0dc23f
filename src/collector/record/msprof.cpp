#include "collector/record/msprof.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <utility>

#include "base/error.h"
#include "collector/text.h"

namespace npuprof::record {
namespace {

namespace fs = std::filesystem;

// It prints its variables between a zero byte and an empty variable, since msprof's own messages
// share the stream. It ends with its input, so also if we are killed.
constexpr const char* kPlaceholder =
    R"(printf '\0'; /bin/cat /proc/$$/environ && printf '\0' && read -r line; exit 0)";
// msprof runs this in place of Python for its exporter. A program that succeeds would be run three
// times for each capture, with a pause of a second each time.
constexpr const char* kNoExporter = "--python-path=/bin/false";

bool is_stand_in(const fs::path& program) {
  std::error_code ignored;
  const fs::path home = fs::canonical(program, ignored).parent_path().parent_path();
  return fs::is_directory(home / "npuprof" / "stand_in", ignored);
}

// The end to read, and the end to write.
std::pair<Descriptor, Descriptor> open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("no pipe: " + describe_errno(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<std::string> lines_tagged(std::string_view printed, std::string_view tag) {
  std::vector<std::string> lines;
  for (const std::string& line : collector::parts_of(printed, "\n")) {
    if (line.starts_with(tag)) lines.push_back(line.substr(tag.size()));
  }
  return lines;
}

// After an unknown option, msprof prints all of its help, so only the first line counts.
std::string refusal_in(std::string_view printed) {
  std::vector<std::string> lines = lines_tagged(printed, "[ERROR] ");
  if (!lines.empty()) return collector::join(lines, " ");
  lines = collector::parts_of(printed, "\n");
  return lines.empty() ? "it gave no reason" : lines.front();
}

}  // namespace

std::optional<fs::path> find_msprof() {
  const char* folders = std::getenv("PATH");
  for (const std::string& folder : collector::parts_of(folders == nullptr ? "" : folders, ":")) {
    const fs::path program = fs::path(folder) / "msprof";
    std::error_code ignored;
    if (fs::is_regular_file(program, ignored) && access(program.c_str(), X_OK) == 0 &&
        !is_stand_in(program)) {
      return program;
    }
  }
  return std::nullopt;
}

MsprofRun::MsprofRun(fs::path program, const std::vector<std::string>& flags)
    : program_(std::move(program)) {
  std::vector<std::string> words = flags;
  words.emplace_back(kNoExporter);
  if (start(words)) return;
  // On a chip's own system, as on a 310B board, msprof has no exporter, nor this option.
  const bool has_no_exporter =
      printed_.find("unrecognized option '--python-path") != std::string::npos;
  if (has_no_exporter && start(flags)) return;
  throw Error(fmt::format("{} did not start: {}", program_.native(), refusal_in(printed_)));
}

MsprofRun::~MsprofRun() {
  input_ = Descriptor();
  output_ = Descriptor();
  if (process_ > 0) waitpid(process_, nullptr, 0);
}

bool MsprofRun::start(std::vector<std::string> words) {
  words.insert(words.begin(), program_);
  words.insert(words.end(), {"/bin/sh", "-c", kPlaceholder});
  std::vector<char*> pointers(words.size() + 1);
  for (size_t index = 0; index < words.size(); ++index) pointers[index] = words[index].data();
  (void)std::signal(SIGCHLD, SIG_DFL);
  {
    auto [its_input, input] = open_pipe();
    auto [output, its_output] = open_pipe();
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, its_input.number(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&streams, its_output.number(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&streams, its_output.number(), STDERR_FILENO);
    // In a session of its own, it gets none of the terminal's signals.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    const int code =
        posix_spawn(&process_, program_.c_str(), &streams, &attributes, pointers.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    if (code != 0) {
      throw Error(fmt::format("{}: cannot be run: {}", program_.native(), describe_errno(code)));
    }
    input_ = std::move(input);
    output_ = std::move(output);
  }
  printed_.clear();
  constexpr std::string_view kZero("\0", 1), kEnd("\0\0", 2);
  while (printed_.find(kEnd) == std::string::npos) {
    if (read_more()) continue;
    waitpid(std::exchange(process_, -1), nullptr, 0);
    return false;
  }
  const size_t begin = printed_.find(kZero);
  const size_t end = printed_.find(kEnd);
  environment_ = collector::parts_of(printed_.substr(begin, end - begin), kZero);
  warnings_ = lines_tagged(printed_.substr(0, begin), "[WARNING] ");
  printed_.erase(0, end + kEnd.size());
  return true;
}

// False once there is no more.
bool MsprofRun::read_more() {
  std::array<char, 4096> block;
  const ssize_t count = read(output_.number(), block.data(), block.size());
  if (count > 0) printed_.append(block.data(), count);
  return count > 0 || (count < 0 && errno == EINTR);
}

std::vector<std::string> MsprofRun::finish() {
  input_ = Descriptor();
  while (read_more()) {
  }
  waitpid(std::exchange(process_, -1), nullptr, 0);
  return lines_tagged(printed_, "[ERROR] ");
}

}  // namespace npuprof::record
