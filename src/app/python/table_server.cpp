// npuprof-tables holds one recording for the Python package, and sends it tables on request. It is
// a process of its own, so none of our libraries or threads enters the user's program.
//
// Standard input is a socket of messages. A request is one message: words that end in a zero byte,
// and then a path. It carries the socket for its reply, so threads and forked children of the
// client need no lock. A reply is a line of JSON, and then the bytes that the line describes. The
// program ends when the last client has closed the socket. python/npuprof/table_server.py is the
// client.
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyse/answers/report.h"
#include "base/control_group.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/say.h"
#include "base/split.h"
#include "base/strings.h"
#include "base/threads.h"
#include "export/column_names.h"
#include "export/input_tables.h"
#include "model/trace/forms.h"
#include "read/archive/archive.h"
#include "read/input/inputs.h"
#include "write/arrow.h"
#include "write/json_text.h"

namespace npuprof::inline app {
namespace {

struct Request {
  std::string words;
  Descriptor reply_socket;

  // A client that has given up costs the others nothing, so a failure is ignored.
  void send_bytes(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
      const ssize_t sent = send(reply_socket.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0) return;
      bytes = bytes.subspan(static_cast<size_t>(sent));
    }
  }

  void send_all(const auto& items) const { send_bytes(std::as_bytes(std::span(items))); }
  void send_line(const JsonMembers& members) const { send_all(json_object(members) + '\n'); }
};

std::optional<Request> receive_request() {
  std::array<char, 8192> words{};  // Twice the longest path that the kernel opens.
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  iovec part{words.data(), words.size()};
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t size = recvmsg(STDIN_FILENO, &message, MSG_CMSG_CLOEXEC);
  if (size <= 0 || CMSG_FIRSTHDR(&message) == nullptr) return std::nullopt;
  int reply_socket = -1;
  std::memcpy(&reply_socket, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof reply_socket);
  return Request{{words.data(), static_cast<size_t>(size)}, Descriptor(reply_socket)};
}

std::string finding_json(const Finding& finding) {
  return json_object({{"is_loss", finding.is_loss ? "true" : "false"},
                      {"path", json_string(finding.path)},
                      {"cause", json_string(finding.cause.english())},
                      {"effect", json_string(finding.effect.english())}});
}

// A path need not be UTF-8, so it is sent as a list of its bytes.
std::string path_json(const std::filesystem::path& path) {
  return json_list(path.native(), [](unsigned char byte) { return json_integer(unsigned{byte}); });
}

std::string column_json(const ArrowColumn& column) {
  // Arrow's names for the types, indexed by ArrowColumn::Type.
  constexpr std::array kFormats = {"l", "g", "tsn:", "U"};
  return json_object({{"name", json_string(column.name)},
                      {"format", json_string(kFormats[static_cast<size_t>(column.type)])},
                      {"nulls", json_integer(column.nulls)},
                      {"value_bytes", json_integer(column.values.size() * sizeof(int64_t))},
                      {"validity_bytes", json_integer(column.validity.size())},
                      {"text_bytes", json_integer(column.text.size())}});
}

class TableServer {
 public:
  void answer(const Request& request) {
    std::string_view words = request.words;
    const std::string_view verb = take_until(words, '\0');
    if (verb == "find") {
      std::vector<std::filesystem::path> paths;
      for (const Run& run : find_inputs(words).runs) {
        for (const Input& input : run.inputs) paths.push_back(input.path);
      }
      std::ranges::sort(paths);
      request.send_line({{"paths", json_list(paths, path_json)}});
    } else if (verb == "open") {
      const auto first_step = parse_number<uint32_t>(take_until(words, '\0'));
      const auto last_step = parse_number<uint32_t>(take_until(words, '\0'));
      LoadOptions options;
      if (first_step && last_step) {
        options = {IterationRange{*first_step, *last_step, std::nullopt},
                   {{*first_step, *last_step}}};
      }
      open(words, options);
      describe(request);
    } else {
      send_table(request, tables_.at(parse_number<size_t>(take_until(words, '\0')).value()));
    }
  }

 private:
  void open(const std::filesystem::path& path, const LoadOptions& options) {
    Progress progress;
    if (!archive_stem(path).empty()) archive_.emplace(path, progress);
    const Inputs found = find_inputs(archive_ ? archive_->folder() : path);
    if (found.recordings() > 1) {
      throw InputError(
          say("{}: holds {} captures; {}", path.native(), found.recordings(),
              archive_ ? say("unpack it, and open each") : say("open each of find(path)")));
    }
    OpenInput& input = input_.emplace(found.runs.front().inputs.front(), options, progress);
    if (input.recording() != nullptr) {
      tables_ = list_tables_and_keys(*input.recording());
    } else {
      // An export's damage shows only when its files are read.
      traces_ = input.traces(Detail::kDevice);
      InputTables& own = own_tables_.emplace(input);
      tables_ = own.summaries();
      std::ranges::move(own.database_tables(), std::back_inserter(tables_));
    }
    for (const std::span tables : {trace_tables(), answer_tables()}) {
      for (const TraceTable& table : tables) {
        if (std::ranges::count(tables_, table.name, &NamedTable::name) > 0) continue;
        tables_.push_back(
            {std::string(table.name), [this, &table] { return of_all_devices(table); }});
      }
    }
  }

  Table of_all_devices(const TraceTable& form) {
    if (!std::exchange(has_whole_traces_, true)) traces_ = input_.value().traces(Detail::kTimeline);
    Table table = form.make(traces_.front());
    for (const Trace& trace : std::span(traces_).subspan(form.is_of_device ? 1 : traces_.size())) {
      Table more = form.make(trace);
      append_rows(table, more.rows, std::move(more.fill));
    }
    return table;
  }

  void describe(const Request& request) const {
    const auto name_json = [](const NamedTable& table) { return json_string(table.name); };
    request.send_line(
        {{"path", path_json(input_.value().input().path)},
         {"tables", json_list(tables_, name_json)},
         {"findings", json_list(input_.value().health().findings, finding_json)},
         {"archive_losses", archive_ ? json_list(archive_->losses(), json_string) : "[]"}});
  }

  static void send_table(const Request& request, const NamedTable& named) {
    ArrowTable table(with_column_names(named.make(), choose_column_names()));
    request.send_line(
        {{"rows", json_integer(table.rows)}, {"columns", json_list(table.columns, column_json)}});
    for (ArrowColumn& each : table.columns) {
      // Each column is freed once it is sent, so the two processes together hold about one table.
      const ArrowColumn column = std::move(each);
      request.send_all(column.values);
      request.send_all(column.validity);
      request.send_all(column.text);
    }
  }

  std::optional<UnpackedArchive> archive_;  // Its files stay while a table may need them.
  std::optional<OpenInput> input_;
  std::optional<InputTables> own_tables_;
  std::vector<Trace> traces_;
  bool has_whole_traces_ = false;
  std::vector<NamedTable> tables_;
};

void serve() {
  const int threads = usable_cores();
  TableServer server;
  while (const std::optional<Request> request = receive_request()) {
    try {
      // No thread stays between requests, since a program may keep a thousand recordings open.
      ThreadPool(threads).run([&] { server.answer(*request); });
    } catch (const std::bad_alloc&) {
      request->send_line({{"error", json_string("out of memory")}});
    } catch (const std::exception& error) {
      request->send_line({{"error", json_string(error.what())}});
    }
  }
}

}  // namespace
}  // namespace npuprof::inline app

int main() {  // NOLINT(bugprone-exception-escape): the client reports an end without a reply.
  // Ctrl-C at Python's prompt signals the whole process group, and must not close its recordings.
  setsid();
  closefrom(STDERR_FILENO + 1);
  (void)std::signal(SIGXFSZ, SIG_IGN);
  npuprof::configure_threads();
  npuprof::serve();
}
