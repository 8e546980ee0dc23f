#include "arrow_stream.h"

#include <array>
#include <cerrno>
#include <new>
#include <utility>

namespace npuprof::inline app {
namespace {

using Shared = std::shared_ptr<const ReceivedTable>;

constexpr int64_t kNullable = 2;

// A reader may move a child out and release it later, so each node owns a share of the table.
template <class Node>
struct Owner {
  Shared table;
  std::array<const void*, 3> buffers = {};
  std::vector<Node> children = {};
  std::vector<Node*> pointers = {};

  static void release(Node* node) {
    const std::unique_ptr<Owner> owner(static_cast<Owner*>(node->private_data));
    for (Node& child : owner->children) {
      if (child.release != nullptr) child.release(&child);
    }
    node->release = nullptr;
  }
};

template <class Node>
Owner<Node>& own(const Shared& table, size_t children, Node& node) {
  auto owner = std::make_unique<Owner<Node>>(Owner<Node>{table});
  owner->children.resize(children);
  for (Node& child : owner->children) owner->pointers.push_back(&child);
  node.n_children = static_cast<int64_t>(children);
  node.children = owner->pointers.data();
  node.release = Owner<Node>::release;
  node.private_data = owner.release();
  return *static_cast<Owner<Node>*>(node.private_data);
}

void describe(const Shared& table, ArrowSchema& schema) {
  schema = {.format = "+s", .name = ""};
  ArrowSchema* child = own(table, table->columns.size(), schema).children.data();
  for (const ReceivedColumn& column : table->columns) {
    *child = {.format = column.format.c_str(), .name = column.name.c_str(), .flags = kNullable};
    own(table, 0, *child++);
  }
}

void share(const Shared& table, ArrowArray& batch) {
  const int64_t rows = table->rows;
  batch = {.length = rows, .n_buffers = 1};
  Owner<ArrowArray>& whole = own(table, table->columns.size(), batch);
  batch.buffers = whole.buffers.data();
  ArrowArray* child = whole.children.data();
  for (const ReceivedColumn& column : table->columns) {
    *child = {
        .length = rows, .null_count = column.nulls, .n_buffers = column.format == "U" ? 3 : 2};
    Owner<ArrowArray>& owner = own(table, 0, *child);
    owner.buffers = column.buffers;
    child++->buffers = owner.buffers.data();
  }
}

struct Reading {
  Shared table;
  bool is_done = false;
};

template <class Act>
int serve(ArrowArrayStream* stream, Act act) {
  try {
    act(*static_cast<Reading*>(stream->private_data));
    return 0;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
}

}  // namespace

void export_stream(Shared table, ArrowArrayStream& stream) {
  stream.private_data = std::make_unique<Reading>(Reading{std::move(table)}).release();
  stream.get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) {
    return serve(self, [&](const Reading& reading) { describe(reading.table, *schema); });
  };
  stream.get_next = [](ArrowArrayStream* self, ArrowArray* batch) {
    *batch = {};
    return serve(self, [&](Reading& reading) {
      if (!std::exchange(reading.is_done, true)) share(reading.table, *batch);
    });
  };
  stream.get_last_error = [](ArrowArrayStream* /*self*/) { return "out of memory"; };
  stream.release = [](ArrowArrayStream* self) {
    const std::unique_ptr<Reading> reading(static_cast<Reading*>(self->private_data));
    self->release = nullptr;
  };
}

}  // namespace npuprof::inline app
