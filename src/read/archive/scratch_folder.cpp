#include "read/archive/scratch_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string>

#include "base/error.h"

namespace npuprof::inline read {

ScratchFolder::ScratchFolder() {
  const char* chosen = std::getenv("TMPDIR");
  const std::filesystem::path parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string name = std::filesystem::absolute(parent / "npuprof-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) {
    const std::string cause = describe_errno(errno);
    throw Error(fmt::format("{}: cannot be written: {}; set TMPDIR to another folder",
                            parent.native(), cause));
  }
  path_ = name;
  start_sweeper();
}

// It waits for the end of a pipe that only we hold open, in a session that Ctrl-C does not reach.
void ScratchFolder::start_sweeper() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const Descriptor waiting_end(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, waiting_end.number(), STDIN_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::array<std::string, 4> words = {"sh", "-c", R"(read -r _; rm -rf -- "$0")", path_};
  const std::array<char*, 5> pointers = {words[0].data(), words[1].data(), words[2].data(),
                                         words[3].data(), nullptr};
  if (posix_spawn(&sweeper_, "/bin/sh", &actions, &attributes, pointers.data(), environ) != 0) {
    sweeper_ = 0;
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
}

ScratchFolder::~ScratchFolder() {
  if (getpid() != owner_) return;
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  if (sweeper_ == 0) return;
  kill(sweeper_, SIGKILL);
  waitpid(sweeper_, nullptr, 0);
}

}  // namespace npuprof::inline read
