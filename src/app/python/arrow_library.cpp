// libnpuprof_arrow.so owns the memory of a table in Python's process. table.py calls it through
// ctypes. It is native code because Arrow's readers may release a table from any thread, even while
// the interpreter shuts down.
#include <sys/types.h>

#include <memory>
#include <new>

#include "arrow_stream.h"

// These belong to Python's stable ABI, so one library serves every version and needs no headers.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
struct PyObject;
PyObject* PyCapsule_New(void* pointer, const char* name, void (*destroy)(PyObject*));
void* PyCapsule_GetPointer(PyObject* capsule, const char* name);
PyObject* PyErr_NoMemory();
PyObject* PyMemoryView_FromMemory(char* memory, ssize_t size, int flags);
}
// NOLINTEND(readability-identifier-naming)

namespace npuprof::inline app {
namespace {

constexpr int kWritableView = 0x200;  // Python's PyBUF_WRITE.

struct TableCapsule {
  static constexpr const char* kName = "npuprof_table";
  std::shared_ptr<ReceivedTable> table;
};

struct StreamCapsule {
  static constexpr const char* kName = "arrow_array_stream";
  // A reader that takes the stream over sets `release` to null.
  ~StreamCapsule() {
    if (stream.release != nullptr) stream.release(&stream);
  }
  ArrowArrayStream stream = {};
};

template <class Content>
Content* content_of(PyObject* capsule) {
  return static_cast<Content*>(PyCapsule_GetPointer(capsule, Content::kName));
}

template <class Content>
PyObject* wrap(std::unique_ptr<Content> content) {
  PyObject* capsule = PyCapsule_New(content.get(), Content::kName,
                                    [](PyObject* self) { delete content_of<Content>(self); });
  if (capsule != nullptr) (void)content.release();  // NOLINT(bugprone-unused-return-value)
  return capsule;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

PyObject* npuprof_new_table(int64_t rows) try {
  auto content = std::make_unique<TableCapsule>();
  content->table = std::make_shared<ReceivedTable>(ReceivedTable{rows});
  return wrap(std::move(content));
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

// Gives a view for the caller to fill with the values, the validity bits and the text, in that
// order. The view must not outlive the table.
PyObject* npuprof_add_column(PyObject* table, const char* name, const char* format, int64_t nulls,
                             ssize_t value_bytes, ssize_t validity_bytes, ssize_t text_bytes) try {
  const ssize_t size = value_bytes + validity_bytes + text_bytes;
  auto bytes = std::make_unique_for_overwrite<char[]>(static_cast<size_t>(size));
  char* values = bytes.get();
  char* validity = values + value_bytes;
  content_of<TableCapsule>(table)->table->columns.push_back(
      {name, format, nulls, std::move(bytes), {validity, values, validity + validity_bytes}});
  return PyMemoryView_FromMemory(values, size, kWritableView);
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

PyObject* npuprof_new_stream(PyObject* table) try {
  auto content = std::make_unique<StreamCapsule>();
  export_stream(content_of<TableCapsule>(table)->table, content->stream);
  return wrap(std::move(content));
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace npuprof::inline app
