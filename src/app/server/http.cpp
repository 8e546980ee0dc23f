#include "app/server/http.h"

#include <fmt/format.h>
#include <httplib.h>
#include <sys/random.h>

#include <array>
#include <memory>

#include "app/server/api.h"
#include "app/server/connection_threads.h"
#include "write/json_text.h"
#include "write/page/document.h"

namespace npuprof::inline app::server {
namespace {

// web/build.mjs writes these two string literals.
#if __has_include("page.inc")
#include "page.inc"
#else
constexpr std::string_view kPageScript, kPageStyle;
#endif

constexpr const char* kAddress = "127.0.0.1";
constexpr size_t kMaxBodyBytes = size_t{1} << 20;

std::string random_word() {
  std::array<unsigned char, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) {
    throw Error("the system gave no random numbers for the access token: " + describe_errno(errno));
  }
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

// The comparison takes constant time, so it does not reveal how much of a guess was right.
bool is_same_secret(std::string_view guess, std::string_view secret) {
  if (guess.size() != secret.size()) return false;
  int difference = 0;
  for (size_t at = 0; at < secret.size(); ++at) difference |= guess[at] ^ secret[at];
  return difference == 0;
}

// Another site can make its own name point here. A tunnel may change the port, so any will do.
bool names_loopback(std::string_view host) {
  const size_t last = host.find_last_not_of("0123456789");
  if (last != std::string_view::npos && host[last] == ':') host = host.substr(0, last);
  return host == kAddress || host == "localhost" || host == "[::1]";
}

// The library would compress a plain body with Brotli's slowest setting, but not a provided one.
void reply(httplib::Response& response, int status, const char* type, std::string body) {
  response.status = status;
  const size_t size = body.size();
  response.set_content_provider(
      size, type, [body = std::move(body)](size_t offset, size_t length, httplib::DataSink& sink) {
        return offset < body.size() &&
               sink.write(body.data() + offset, std::min(length, body.size() - offset));
      });
}

void answer(Api& api, ThreadPool& pool, const Route& route, const httplib::Request& request,
            httplib::Response& response) {
  constexpr const char* kJson = "application/json";
  const Request question{request.params, request.body};
  const auto refuse = [&](int status, std::string_view message) {
    reply(response, status, kJson, json_object({{"error", json_string(message)}}));
  };
  try {
    reply(response, 200, kJson, pool.run([&] { return route.answer(api, question); }));
  } catch (const UsageError& error) {
    refuse(400, error.message().in(question.language()));
  } catch (const NotOpen& error) {
    refuse(409, error.what());
  } catch (const Error& error) {
    refuse(422, error.message().in(question.language()));
  } catch (const std::bad_alloc&) {
    refuse(500, "out of memory");
  } catch (const std::exception& error) {
    refuse(500, error.what());
  }
}

void send_page(const httplib::Request& /*request*/, httplib::Response& response) {
  const std::string nonce = random_word();
  response.set_header("Content-Security-Policy",
                      fmt::format("default-src 'none'; script-src 'nonce-{}'; connect-src 'self'; "
                                  "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
                                  "form-action 'none'; frame-ancestors 'none'",
                                  nonce));
  reply(response, 200, "text/html; charset=utf-8",
        fmt::format(R"(<!doctype html><html lang="en"><meta charset="utf-8">)"
                    R"(<meta name="viewport" content="width=device-width,initial-scale=1">)"
                    R"(<title>npuprof</title><link rel="icon" href="data:,"><style>{}{}</style>)"
                    R"(<body><noscript>The viewer needs JavaScript.</noscript>)"
                    R"(<script nonce="{}">{}</script></body></html>)",
                    answer_style(), kPageStyle, nonce, kPageScript));
}

const char* fault_of(const httplib::Request& request, std::string_view token) {
  if (!names_loopback(request.get_header_value("Host"))) {
    return "npuprof answers only as localhost. From another machine, use an SSH tunnel.\n";
  }
  if (!is_same_secret(request.get_param_value("token"), token)) {
    return "The token is missing or out of date. Open the address that `npuprof view` printed.\n";
  }
  return nullptr;
}

}  // namespace

bool has_page() { return !kPageScript.empty(); }

void serve(RankCache& cache, ThreadPool& pool, uint16_t port, const Ready& ready) {
  using Verdict = httplib::Server::HandlerResponse;
  const std::string token = random_word();
  Api api{cache};
  httplib::Server server;
  auto threads = std::make_unique<ConnectionThreads>(kConnectionThreads);
  // Where threads are short, an idle connection must not keep one from the others.
  server.set_keep_alive_max_count(threads->size() == kConnectionThreads ? 1000 : 1);
  server.new_task_queue = [&threads] { return threads.release(); };
  // By default the library shares its port with any other process that asks for it.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_tcp_nodelay(true).set_payload_max_length(kMaxBodyBytes);
  server.set_default_headers({{"Cache-Control", "no-store"},
                              {"Referrer-Policy", "no-referrer"},
                              {"X-Content-Type-Options", "nosniff"}});
  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    const char* fault = fault_of(request, token);
    if (fault == nullptr) return Verdict::Unhandled;
    reply(response, 403, "text/plain", fault);
    return Verdict::Handled;
  });
  server.Get("/", send_page);
  for (const Route& route : routes()) {
    const std::string path = fmt::format("/api/{}", route.name);
    const httplib::Server::Handler handler =
        std::bind_front(answer, std::ref(api), std::ref(pool), route);
    route.is_post ? server.Post(path, handler) : server.Get(path, handler);
  }

  const int bound = port == 0                             ? server.bind_to_any_port(kAddress)
                    : server.bind_to_port(kAddress, port) ? port
                                                          : -1;
  if (bound < 0) {
    throw Error(fmt::format("cannot listen on port {}: {}", port, describe_errno(errno)));
  }
  ready(fmt::format("http://{}:{}/?token={}", kAddress, bound, token), bound);
  if (!server.listen_after_bind()) throw Error("cannot take connections: " + describe_errno(errno));
}

}  // namespace npuprof::inline app::server
