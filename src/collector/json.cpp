#include "collector/json.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "collector/text.h"

namespace npuprof::collector {
namespace {

using Json = nlohmann::json;

std::string quote(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

JsonObject parse_flat_object(std::string_view source, std::string_view text) {
  Json document;
  try {
    document = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw UsageError(concat(source, ": is not JSON (", cause.substr(cause.find(']') + 2, 200),
                            R"(); allowed is an object, such as {"output":"./"})"));
  }
  if (!document.is_object()) {
    throw UsageError(concat(source, R"(: allowed is a JSON object, such as {"output":"./"})"));
  }
  JsonObject object;
  for (auto field = document.begin(); field != document.end(); ++field) {
    if (!field->is_string() && !field->is_number()) {
      throw UsageError(concat(field.key(), ": is of the JSON type ", field->type_name(),
                              "; give a string or a number"));
    }
    object[field.key()] = {field->is_string() ? field->get<std::string>() : field->dump(),
                           field->is_string()};
  }
  return object;
}

std::string to_json(const JsonObject& object) {
  std::vector<std::string> fields;
  fields.reserve(object.size());
  for (const auto& [name, value] : object) {
    fields.push_back(concat(quote(name), ':', value.is_string ? quote(value.text) : value.text));
  }
  return concat('{', join(fields, ","), '}');
}

}  // namespace npuprof::collector
