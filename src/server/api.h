// What the page can ask for. Every answer is JSON.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "server/comparisons.h"
#include "server/request.h"
#include "server/shelf.h"

namespace npuprof::server {

// This error tells the page to open the input again.
class NotOpen : public Error {
 public:
  using Error::Error;
};

struct Api {
  Shelf& shelf;
  Comparisons comparisons{shelf};
};

struct Route {
  std::string_view name;
  std::string (*answer)(Api&, const Request&);
  bool is_post = false;
};

std::span<const Route> routes();

}  // namespace npuprof::server
