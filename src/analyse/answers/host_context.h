// Which module, line of Python and marked range each kernel belongs to.
#pragma once

#include <string>
#include <vector>

#include "model/answer_table.h"
#include "model/trace/trace.h"

namespace npuprof::inline analyse {

// The innermost frame of the operator's stack that is not the framework's own. It may be empty.
std::string_view source_line(const Trace& trace, Row op);

class HostContext {
 public:
  enum Kind : uint8_t { kModule, kRange, kLine };
  // Modules and ranges make trees. A line has no parent.
  struct Node {
    Kind kind;
    Row parent;
    std::string_view name;
    uint32_t depth;
  };
  // Indexed by Kind. Each is the innermost node, or kNoRow.
  using Nodes = std::array<Row, 3>;

  // It must not outlive the trace.
  explicit HostContext(const Trace& trace);

  // A gradient's kernel belongs where its forward operator does.
  Nodes nodes_of(const Work& work) const;
  const std::vector<Node>& nodes() const { return nodes_; }
  std::string path_of(Row node) const;  // Such as "AlexNet_0/Sequential_0/Conv2d_1".

  // Host and device time for each node, forward and backward apart. Both include its children's.
  AnswerTable sum(size_t most_of_a_kind) const;
  // Device time for each distinct chain of Python calls, operators and kernel, as flame graph
  // tools read it.
  AnswerTable fold_stacks() const;

 private:
  struct OfSpan {
    Nodes nodes = {kNoRow, kNoRow, kNoRow};
    Row enclosing = kNoRow;  // Of any kind.
    Row opens = kNoRow;      // The node that this span is a call of.
    bool is_backward = false;
  };

  Row node_for(Kind kind, Row parent, std::string_view name);
  void place(Row row, absl::flat_hash_map<uint32_t, Row>& forward_by_sequence);
  Row span_of(const Work& work) const;
  Row mark_around_launch(const Work& work) const;
  Row range_on_queue(const Work& work) const;
  Row root_of(Row node) const;

  const Trace& trace_;
  std::vector<OfSpan> spans_;  // Indexed like Trace::operators.
  std::vector<Node> nodes_;
  absl::flat_hash_map<std::tuple<Kind, Row, std::string_view>, Row> node_rows_;
  absl::flat_hash_map<StringId, Row> lines_of_stacks_;
  absl::flat_hash_map<uint32_t, std::vector<Row>> marks_;  // By thread.
};

}  // namespace npuprof::inline analyse
