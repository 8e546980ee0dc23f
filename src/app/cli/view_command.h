#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace npuprof::inline app {

// The command runs as the parsing ends, until it is interrupted.
void add_view_command(CLI::App& app);

}  // namespace npuprof::inline app
