// What the page can ask for. Every answer is JSON.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "app/server/comparisons.h"
#include "app/server/rank_cache.h"
#include "app/server/request.h"

namespace npuprof::inline app::server {

// This error tells the page to open the input again.
class NotOpen : public Error {
 public:
  using Error::Error;
};

struct Api {
  RankCache& cache;
  Comparisons comparisons{cache};
};

struct Route {
  std::string_view name;
  std::string (*answer)(Api&, const Request&);
  bool is_post = false;
};

std::span<const Route> routes();

}  // namespace npuprof::inline app::server
