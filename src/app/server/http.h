// The viewer's server. It answers only on loopback, and only requests that have its token.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "app/server/rank_cache.h"
#include "base/threads.h"

namespace npuprof::inline app::server {

// Whether this binary has the page. It is built with npm.
bool has_page();

// A browser keeps six connections for a page, and each holds a thread while it waits.
inline constexpr int kConnectionThreads = 32;

using Ready = std::function<void(const std::string& url, int port)>;

// Serves until the process ends. With port 0 it takes a free one. Throws an Error if it cannot
// listen. Each connection's thread may be a caller of `pool`.
void serve(RankCache& cache, ThreadPool& pool, uint16_t port, const Ready& ready);

}  // namespace npuprof::inline app::server
