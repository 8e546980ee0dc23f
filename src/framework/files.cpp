#include "framework/files.h"

#include <tbb/parallel_for_each.h>

#include <utility>

#include "write/database.h"
#include "write/perfetto.h"
#include "write/summary.h"
#include "write/trace_json.h"

namespace npuprof {

void FrameworkFiles::add_summary(Table table) {
  const std::string name = table.name + ".csv";
  if (table.rows == 0) return add_file(name, nullptr);
  progress_.expect(table.rows);
  add_file(name, [this, table = std::move(table)](OutputFile& file) {
    write_csv(table, 0, table.rows, file, progress_);
  });
}

void FrameworkFiles::add_timeline(std::vector<Layer> layers) {
  const std::string plain = "trace_view.json";
  outputs_.replace_both_forms({request_.folder, plain, "", false});
  if (request_.gzip) return add_layers(plain + ".gz", std::move(layers), write_gzipped_trace_json);
  add_layers(plain, std::move(layers),
             request_.pretty ? write_indented_trace_json : write_trace_json);
}

void FrameworkFiles::add_perfetto(std::vector<Layer> layers) {
  add_layers("trace_view.pftrace", std::move(layers), write_perfetto);
}

void FrameworkFiles::add_layers(const std::string& name, std::vector<Layer> layers,
                                WriteLayers write) {
  if (layers.empty()) return add_file(name, nullptr);
  for (const Layer& layer : layers) {
    for (const EventSource& source : layer.sources) progress_.expect(source.items);
  }
  add_file(name, [this, write, layers = std::move(layers)](OutputFile& file) {
    write(layers, file, progress_);
  });
}

void FrameworkFiles::add_database(const std::string& name, std::vector<Table> tables) {
  if (tables.empty()) return add_file(name, nullptr);
  for (const Table& table : tables) progress_.expect(table.rows);
  add_file(name, [this, tables = std::move(tables)](OutputFile& file) {
    write_database(tables, file, progress_);
  });
}

void FrameworkFiles::add_file(const std::string& name, std::function<void(OutputFile&)> write) {
  const FileKind kind{request_.folder, name, "", false};
  outputs_.replace(kind);
  if (!write) return;
  jobs_.emplace_back([write = std::move(write), &file = outputs_.add(kind)] { write(file); });
}

std::vector<std::filesystem::path> FrameworkFiles::publish() {
  tbb::parallel_for_each(jobs_.begin(), jobs_.end(),
                         [](std::function<void()>& job) { std::exchange(job, nullptr)(); });
  return outputs_.publish();
}

}  // namespace npuprof
