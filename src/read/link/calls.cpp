#include "read/link/calls.h"

#include <tbb/parallel_for.h>

#include "layout/names.h"

namespace npuprof::inline read {

std::vector<CallKind> name_calls(const HostData& host, Names& names) {
  StringPool& strings = names.strings();
  std::vector<CallKind> kinds;
  kinds.reserve(host.signatures.size());
  for (const CallSignature& signature : host.signatures) {
    const StringId type = names.of_type(signature.level, signature.type);
    const std::string_view type_name = strings.view(type);
    const bool is_acl = signature.level == kAclLevel;
    const bool item_is_number = signature.level == kModelLevel ||
                                (signature.level == kNodeLevel && type_name == "step_info");
    CallKind kind{.level = signature.level, .thread = signature.thread};
    kind.level_name = strings.intern(level_names().name_or_number(signature.level));
    kind.item = item_is_number ? strings.intern(std::to_string(signature.item))
                               : names.of_item(signature.item);
    kind.name = signature.level == kCommunicationLevel ? kind.item : type;
    kind.mode =
        is_acl ? strings.intern(acl_family_names().name_or_number(signature.type >> 16)) : type;
    kind.api_id = is_acl ? type : strings.intern("0");
    kind.signals_event =
        is_acl && (type_name == "aclrtRecordEvent" || type_name == "aclrtStreamWaitEvent");
    kind.loads_model = type_name == "ModelLoad";
    kinds.push_back(kind);
  }
  return kinds;
}

void place_calls(const Capture& capture, Column<RawCall>& raw, Calls& calls) {
  const Clock& clock = capture.host.clock;
  const bool needs_rest = capture.dialect.summary.sums_exact_call_times;
  calls.start_ns = unset_column<int64_t>(raw.size());
  calls.end_ns = unset_column<int64_t>(raw.size());
  calls.kind = unset_column<Row>(raw.size());
  if (needs_rest) calls.duration_rest = unset_column<float>(raw.size());
  tbb::parallel_for(tbb::blocked_range<size_t>(0, raw.size(), 1 << 14), [&](const auto& range) {
    for (size_t row = range.begin(); row < range.end(); ++row) {
      const RawCall call = raw[row];
      const int64_t start_ns = calls.start_ns[row] = clock.to_ns(call.begin_ticks);
      const int64_t end_ns = calls.end_ns[row] = clock.to_ns(call.end_ticks);
      calls.kind[row] = call.signature;
      if (needs_rest) {
        calls.duration_rest[row] =
            static_cast<float>(clock.duration_ns(call.end_ticks - call.begin_ticks) -
                               static_cast<double>(end_ns - start_ns));
      }
    }
  });
  release(raw);
}

}  // namespace npuprof::inline read
