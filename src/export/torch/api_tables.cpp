// An operator's connection ids lead to the launches and marks that it caused, and to its partner in
// the other pass. Unlike the text files, the database joins these thread by thread.
#include "export/torch/api_tables.h"

#include <algorithm>
#include <array>
#include <memory>

#include "base/sort.h"
#include "base/strings.h"
#include "export/framework/cann_tables.h"
#include "layout/host_records.h"
#include "model/series.h"
#include "read/torch/pairing.h"
#include "write/print.h"

namespace npuprof::torch {
namespace {

constexpr int64_t kFirstFrameworkConnection = int64_t{5} << 28;
enum ApiType : uint16_t { kOperator = 50001, kQueue, kPython, kMark };

bool sets_mark(std::string_view name) { return name.starts_with("mstx_"); }

struct Connection {
  Row op;
  int64_t id;
};

class Connector {
 public:
  explicit Connector(const Recorded& recorded)
      : recorded_(recorded), trace_(recorded.trace), dequeues_(trace_) {}

  // By operator.
  Column<Connection> connect() && {
    if (recorded_.profile != nullptr && !trace_.operators.empty()) {
      connect_launches(*recorded_.profile);
      connect_marks(*recorded_.profile);
    }
    int64_t next_id = kFirstFrameworkConnection;
    for (const QueueSpan& span : trace_.enqueues) {
      next_id = std::max(next_id, kFirstFrameworkConnection + span.correlation + 1);
    }
    for (const auto [forward, backward] : pair_gradients(trace_, LastTo::kEnd)) {
      connections_.insert(connections_.end(), {{forward, next_id}, {backward, next_id}});
      ++next_id;
    }
    sort_nearly_sorted(connections_,
                       [](const Connection& a, const Connection& b) { return a.op < b.op; });
    return std::move(connections_);
  }

 private:
  void connect_launches(const Profile& profile) {
    const ThreadTrees trees(trace_, [](std::string_view name) { return !sets_mark(name); });
    const std::optional<StringId> launch = profile.strings.find("launch");
    const Calls& calls = profile.calls;
    for (Row call = 0; call < calls.size(); ++call) {
      const CallKind& kind = calls.kind_of(call);
      if (kind.level != kNodeLevel || kind.name != launch) continue;
      add(trees, kind.thread, {calls.start_ns[call], calls.end_ns[call]}, connection_id(call));
    }
  }

  void connect_marks(const Profile& profile) {
    if (trace_.dequeues.empty() || profile.marks.empty()) return;
    const ThreadTrees trees(trace_, sets_mark);
    for (const HostMark& mark : since(profile.marks, profile.session.start_ns)) {
      add(trees, mark.thread, {mark.time_ns, mark.end_ns},
          static_cast<int64_t>(mark.is_stamp ? kStampConnection : mark_connection_id(mark.id)));
    }
  }

  void add(const ThreadTrees& trees, uint32_t thread, Interval call, int64_t id) {
    if (!trace_.dequeues.empty()) {
      const QueueSpan* dequeue = dequeues_.around(thread, {call.start_ns - 1, call.end_ns});
      if (dequeue == nullptr || dequeue->enqueue == kNoRow) return;
      const QueueSpan& enqueue = trace_.enqueues[dequeue->enqueue];
      thread = enqueue.thread;
      call = {enqueue.start_ns, enqueue.end_ns};
    }
    if (const Row op = trees.around(thread, call); op != kNoRow) connections_.push_back({op, id});
  }

  const Recorded& recorded_;
  const HostTrace& trace_;
  DequeueFinder dequeues_;
  Column<Connection> connections_;
};

// This table's times are text. They last until the thread's next call.
void add_span(const HostTrace& trace, const auto& span, RowBuilder& out) {
  thread_local std::array<char, 2 * kRoomForNumber> digits;
  char* begin = digits.data();
  for (const int64_t ns : {span.start_ns, span.end_ns}) {
    char* const end = print_integer(begin, ns);
    out.add(Text(begin, static_cast<uint32_t>(end - begin), true));
    begin = end;
  }
  out.add(uint64_t{trace.process} << 32 | span.thread);
}

// The ids of CONNECTION_IDS count enqueues, then dequeues, then operators.
void add_calls(const Recorded& recorded, std::vector<Table>& tables) {
  const HostTrace& trace = recorded.trace;
  Table calls{"PYTORCH_API", columns_named({"startNs", "endNs"}, "TEXT")};
  for (const char* name : {"globalTid", "connectionId", "name", "sequenceNumber", "fwdThreadId",
                           "inputDtypes", "inputShapes", "callchainId", "type"}) {
    calls.columns.push_back({name});
  }
  Table ids{"CONNECTION_IDS", columns_named({"id", "connectionId"})};
  const Cell none{};
  append_rows(calls, trace.python_calls.size(), [&trace, none](size_t row, RowBuilder out) {
    add_span(trace, trace.python_calls[row], out);
    out.add(none, word_in_database(trace.python_calls[row].name), none, none, none, none, none,
            +kPython);
  });
  for (const Column<QueueSpan>* spans : {&trace.enqueues, &trace.dequeues}) {
    append_rows(calls, spans->size(),
                [&trace, spans, none, first = ids.rows](size_t row, RowBuilder out) {
                  add_span(trace, (*spans)[row], out);
                  out.add(first + row, word_in_database((*spans)[row].label), none, none, none,
                          none, none, +kQueue);
                });
    append_rows(ids, spans->size(), [spans, first = ids.rows](size_t row, RowBuilder out) {
      out.add(first + row, kFirstFrameworkConnection + (*spans)[row].correlation);
    });
  }
  const auto connections = std::make_shared<Column<Connection>>(Connector(recorded).connect());
  const auto is_connected = std::make_shared<std::vector<bool>>(trace.operators.size());
  for (const Connection& connection : *connections) (*is_connected)[connection.op] = true;
  append_rows(
      calls, trace.operators.size(),
      [&trace, is_connected, first = ids.rows](size_t row, RowBuilder out) {
        const auto has = [](StringId text) { return text != kAbsent && text != StringId::kEmpty; };
        const auto word = [&](StringId text) {
          return has(text) ? Cell(framework_string(text)) : Cell();
        };
        const OperatorCall& op = trace.operators[row];
        const OperatorKind& kind = trace.kinds[op.kind];
        add_span(trace, op, out);
        out.add((*is_connected)[row] ? Cell(first + row) : Cell(), word_in_database(kind.name),
                op.sequence, op.forward_thread, word(kind.data_types), word(kind.shapes),
                has(kind.stack) ? Cell(kind.stack) : Cell(), +kOperator);
      });
  append_rows(ids, connections->size(),
              [connections, first = ids.rows](size_t row, RowBuilder out) {
                out.add(first + (*connections)[row].op, (*connections)[row].id);
              });
  tables.push_back(std::move(calls));
  tables.push_back(std::move(ids));
}

}  // namespace

std::vector<Table> api_tables(const Recorded& recorded) {
  const Column<Frame>& frames = recorded.frames;
  const HostTrace& trace = recorded.trace;
  const std::vector<Step>& steps = recorded.links.host_steps;
  std::vector<Table> tables;
  add_calls(recorded, tables);
  tables.push_back({"PYTORCH_CALLCHAINS", columns_named({"id", "stack", "stackDepth"}),
                    frames.size(), [&frames](size_t row, RowBuilder out) {
                      out.add(frames[row].stack, word_in_database(frames[row].text),
                              frames[row].depth);
                    }});
  tables.push_back({"STEP_TIME", columns_named({"id", "startNs", "endNs"}), steps.size(),
                    [&steps](size_t row, RowBuilder out) {
                      const auto number = parse_number<int64_t>(steps[row].id);
                      out.add(number ? Cell(*number) : Cell(Text(steps[row].id)),
                              steps[row].start_ns, steps[row].end_ns);
                    }});
  tables.push_back({"GC_RECORD", columns_named({"startNs", "endNs", "globalTid"}),
                    trace.collections.size(), [&trace](size_t row, RowBuilder out) {
                      out.add(trace.collections[row].start_ns, trace.collections[row].end_ns,
                              uint64_t{trace.process} << 32 | trace.process);
                    }});
  tables.push_back(table_of_rows("ENUM_API_TYPE", {{"id", "INTEGER", true}, {"name", "TEXT"}},
                                 {{+kOperator, Text("op")},
                                  {+kQueue, Text("queue")},
                                  {+kPython, Text("trace")},
                                  {+kMark, Text("mstx")}}));
  return tables;
}

}  // namespace npuprof::torch
