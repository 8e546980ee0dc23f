#include "read/framework/python_text.h"

#include <fmt/format.h>

#include <bit>
#include <utility>

namespace npuprof::inline read {
namespace {

// `text` is valid UTF-8. The result is ASCII.
void append_python_string(std::string_view text, std::string& out) {
  constexpr std::string_view kShort = "\"\\\n\r\t\b\f";
  out += '"';
  for (size_t at = 0; at < text.size();) {
    const auto first = static_cast<uint8_t>(text[at++]);
    const int length = std::countl_one(first);
    uint32_t code = first & (0x7FU >> length);
    for (int more = 1; more < length && at < text.size(); ++more) {
      code = code << 6 | (static_cast<uint8_t>(text[at++]) & 0x3FU);
    }
    if (const size_t known = kShort.find(static_cast<char>(first)); known != std::string::npos) {
      out += {'\\', "\"\\nrtbf"[known]};
    } else if (code >= 0x10000) {
      out += fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
    } else if (code < ' ' || code > '~') {
      out += fmt::format("\\u{:04x}", code);
    } else {
      out += static_cast<char>(code);
    }
  }
  out += '"';
}

}  // namespace

std::string python_float(double value) {
  const std::string text = fmt::to_string(value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

// The parser bounds the depth.
void append_python_json(simdjson::dom::element value, std::string& out) {
  std::string_view separator;
  if (simdjson::dom::object members; value.get(members) == simdjson::SUCCESS) {
    out += '{';
    for (const auto member : members) {
      out += std::exchange(separator, ", ");
      append_python_string(member.key, out);
      out += ": ";
      append_python_json(member.value, out);
    }
    out += '}';
  } else if (simdjson::dom::array items; value.get(items) == simdjson::SUCCESS) {
    out += '[';
    for (const simdjson::dom::element item : items) {
      out += std::exchange(separator, ", ");
      append_python_json(item, out);
    }
    out += ']';
  } else if (value.is_string()) {
    append_python_string(value.get_string().value_unsafe(), out);
  } else if (value.type() == simdjson::dom::element_type::DOUBLE) {
    out += python_float(value.get_double().value_unsafe());
  } else {
    out += simdjson::minify(value);
  }
}

}  // namespace npuprof::inline read
