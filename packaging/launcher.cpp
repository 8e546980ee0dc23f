// Stands in bin/ of a wheel or a bundle, and runs the program of the same name in libexec/ with the
// loader and libraries beside it. It is linked statically, so it needs nothing from the system.
#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

using Path = std::array<char, PATH_MAX + 32>;

constexpr int kCannotRun = 126;

int fail(const char* path) {
  (void)std::fprintf(stderr, "npuprof: error: %s: cannot be run: %s\n", path, std::strerror(errno));
  return kCannotRun;
}

// Removes the last name from a path, and gives that name.
const char* cut_name(char* path) {
  char* slash = std::strrchr(path, '/');
  if (slash == nullptr) return "";
  *slash = '\0';
  return slash + 1;
}

}  // namespace

int main(int argc, char** argv) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the path's address as a number.
  const auto* called = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  char* top = realpath(called, nullptr);
  if (top == nullptr) return fail(called);
  const char* name = cut_name(top);
  cut_name(top);
  Path libexec, loader, program;
  (void)std::snprintf(libexec.data(), libexec.size(), "%s/libexec", top);
  (void)std::snprintf(loader.data(), loader.size(), "%s/libexec/ld.so", top);
  (void)std::snprintf(program.data(), program.size(), "%s/libexec/%s", top, name);

  // Preloaded libraries were built for the system's C library, and may not load beside ours. The
  // program sets the variable again, for the job that it records.
  if (const char* preloads = std::getenv("LD_PRELOAD")) {
    setenv("NPUPROF_HIDDEN_LD_PRELOAD", preloads, 1);
    unsetenv("LD_PRELOAD");
  }

  const std::array<const char*, 5> first = {"npuprof", "--inhibit-cache", "--library-path",
                                            libexec.data(), program.data()};
  auto* words = static_cast<char**>(std::calloc(first.size() + argc + 1, sizeof(char*)));
  if (words == nullptr) return fail(program.data());
  std::memcpy(words, first.data(), sizeof first);
  for (int index = 1; index < argc; ++index) words[first.size() + index - 1] = argv[index];
  execv(loader.data(), words);
  return fail(loader.data());
}
