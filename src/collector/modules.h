// The parts of the job that report, such as the runtime, and the commands that tell them to.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "collector/options.h"

namespace npuprof::collector {

inline constexpr uint32_t kRuntimeModule = 7, kEngineModule = 45, kAclModule = 48,
                          kHelperModule = 61;

// A child of a fork inherits all of this, so the mutex of names() guards it.

// False if it is there already.
bool add_callback(uint32_t module, ProfCommandHandle handle);
using Modules = std::vector<std::pair<uint32_t, ProfCommandHandle>>;
Modules callbacks();
void set_device_open(uint32_t device, bool is_open);
std::set<uint32_t> open_devices();
void set_device_of_model(uint32_t model, std::optional<uint32_t> device);
std::optional<uint32_t> device_of_model(uint32_t model);

// The option "optype" of the recording under way.
void choose_operator_types(const Words& types);
bool is_chosen_operator_type(std::string_view type);

MsprofCommandHandle make_command(MsprofCommandHandleType type, const Options& options,
                                 const std::set<uint32_t>& devices = {});
void send_command(Modules modules, const MsprofCommandHandle& command);

}  // namespace npuprof::collector
