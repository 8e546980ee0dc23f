#include "read/capture/json_fields.h"

#include "base/say.h"

namespace npuprof::inline read {

JsonFields::JsonFields(std::string_view text) {
  const simdjson::padded_string padded(without_byte_order_mark(text));
  if (const auto error = parser_.parse(padded).get(root_); error != simdjson::SUCCESS) {
    throw InputError(say("is not valid JSON: {}", simdjson::error_message(error)));
  }
  if (!root_.is_object()) throw InputError(say("is not a JSON object"));
}

std::string JsonFields::text(const std::string& path) const {
  simdjson::dom::element value;
  if (root_.at_pointer("/" + path).get(value) != simdjson::SUCCESS || value.is_null()) return "";
  // A tool that rewrote the file may have made 20 into 20.0.
  if (value.type() == simdjson::dom::element_type::DOUBLE) {
    return fmt::format("{}", value.get_double().value());
  }
  return value.is_string() ? std::string(value.get_string().value()) : simdjson::minify(value);
}

}  // namespace npuprof::inline read
