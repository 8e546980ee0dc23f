#pragma once

#include <functional>
#include <thread>

namespace npuprof::collector {

// The thread takes no signals, and its own calls of the C library are not recorded.
std::thread start_own_thread(const char* name, std::function<void()> work);

}  // namespace npuprof::collector
