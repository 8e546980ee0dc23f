#pragma once

#include <fmt/core.h>
#include <simdjson.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"

namespace npuprof::inline read {

// Throws an InputError unless the field's text is a number within those bounds.
template <class Number>
Number require_number(std::string_view field, const std::string& text, Number least, Number most) {
  if (text.empty()) throw InputError(say("has no \"{}\"", field));
  const auto value = parse_number<Number>(text);
  if (!value || !(*value >= least && *value <= most)) {
    throw InputError(say("has an impossible \"{}\": {:.40}", field, valid_utf8(text)));
  }
  return *value;
}

// A JSON object's fields, by paths such as "CPU/0/Name". Writers disagree on whether numbers are
// quoted, so every field is read as text.
class JsonFields {
 public:
  // Throws an InputError with the cause.
  explicit JsonFields(std::string_view text);

  // Empty for a field that is absent or null. A list or an object is given as JSON.
  std::string text(const std::string& path) const;
  uint32_t count(const std::string& path) const {
    return parse_number<uint32_t>(text(path)).value_or(0);
  }
  template <class Number>
  Number number(const std::string& path, Number least, Number most) const {
    return require_number(path, text(path), least, most);
  }
  simdjson::dom::element root() const { return root_; }

 private:
  simdjson::dom::parser parser_;
  simdjson::dom::element root_;
};

}  // namespace npuprof::inline read
