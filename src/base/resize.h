#pragma once

#include <tbb/parallel_invoke.h>

#include <cstddef>
#include <tuple>

namespace npuprof::inline base {

// Most of the time goes to the kernel clearing new pages, which all threads can share.
template <class... Columns>
void resize_together(size_t rows, Columns&... columns) {
  tbb::parallel_invoke([&] { columns.resize(rows); }...);
}

template <class First, class... Others>
bool have_same_size(std::tuple<First&, Others&...> columns) {
  return std::apply(
      [](auto& first, auto&... others) { return ((others.size() == first.size()) && ...); },
      columns);
}

}  // namespace npuprof::inline base
