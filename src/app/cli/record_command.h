#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace npuprof::inline app {

// The command runs as the parsing ends, and exits with the status of what it recorded.
void add_record_command(CLI::App& app);

}  // namespace npuprof::inline app
