#include "read/capture/manifest.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "read/capture/byte_source.h"

namespace npuprof::inline read {

NLOHMANN_JSON_SERIALIZE_ENUM(ListedFile::Role, {{ListedFile::kSomeKeys, "some keys"},
                                                {ListedFile::kAllKeys, "all keys"},
                                                {ListedFile::kMetadata, "metadata"}})

namespace {

namespace fs = std::filesystem;
using ManifestJson = nlohmann::ordered_json;

constexpr int kExportFormatVersion = 2;

// A listed file may be removed, so its name must not lead out of the folder.
bool stays_inside(const fs::path& name) {
  return name.has_filename() && name.is_relative() && name == name.lexically_normal() &&
         *name.begin() != ".." && name != "." && name.native().find('\0') == std::string::npos;
}

Identity parse_identity(const ManifestJson& json) {
  Identity identity;
  if (!json.at("rank").is_null()) identity.rank = json.at("rank").get<uint32_t>();
  json.at("world_size").get_to(identity.world_size);
  json.at("devices").get_to(identity.devices);
  json.at("chip").get_to(identity.chip);
  json.at("host_name").get_to(identity.host_name);
  json.at("host_uid").get_to(identity.host_uid);
  if (const ManifestJson& session = json.at("session_ns"); !session.is_null()) {
    constexpr int64_t kLatest = int64_t{1} << 61;
    identity.session = {std::clamp<int64_t>(session.at(0), 0, kLatest),
                        std::clamp<int64_t>(session.at(1), 0, kLatest)};
  }
  return identity;
}

ListedRun parse_run(const ManifestJson& json) {
  ListedRun run;
  Origin& origin = run.origin;
  origin.identity = parse_identity(json);
  json.at("window").get_to(origin.window);
  json.at("keys").get_to(origin.keys);
  json.at("salvaged").get_to(origin.is_salvaged);
  json.at("damage").get_to(origin.damage);
  for (const ManifestJson& file : json.at("files")) {
    run.files.push_back({file.at("name"), file.at("bytes"), file.at("holds")});
    if (!stays_inside(run.files.back().name))
      throw InputError(say("lists a file outside its folder"));
  }
  for (const ManifestJson& source : json.at("sources")) {
    origin.signature.push_back({source.at("name"), source.at("bytes"), source.at("head_bytes"),
                                source.at("head_crc"), source.at("tail_crc")});
  }
  return run;
}

ManifestJson run_json(const ListedRun& run) {
  const Origin& origin = run.origin;
  const Identity& identity = origin.identity;
  const std::optional<Interval>& session = identity.session;
  ManifestJson files = ManifestJson::array();
  for (const ListedFile& file : run.files) {
    files.push_back({{"name", file.name}, {"bytes", file.bytes}, {"holds", file.role}});
  }
  ManifestJson sources = ManifestJson::array();
  for (const SourceSignature& source : origin.signature) {
    sources.push_back({{"name", source.name},
                       {"bytes", source.bytes},
                       {"head_bytes", source.head_bytes},
                       {"head_crc", source.head_crc},
                       {"tail_crc", source.tail_crc}});
  }
  return {
      {"window", origin.window},
      {"keys", origin.keys},
      {"salvaged", origin.is_salvaged},
      {"rank", identity.rank ? ManifestJson(*identity.rank) : ManifestJson()},
      {"world_size", identity.world_size},
      {"devices", identity.devices},
      {"chip", identity.chip},
      {"host_name", identity.host_name},
      {"host_uid", identity.host_uid},
      {"session_ns", session ? ManifestJson{session->start_ns, session->end_ns} : ManifestJson()},
      {"files", std::move(files)},
      {"damage", origin.damage},
      {"sources", std::move(sources)}};
}

}  // namespace

std::vector<uint32_t> damage_checksums(std::span<const Finding> findings) {
  std::set<uint32_t> checksums;
  for (const Finding& finding : findings) {
    // The name alone stays the same when the folder is moved.
    const std::string file = fs::path(finding.path).filename();
    if (finding.is_loss) checksums.insert(sign_text("", file + finding.cause.english()).head_crc);
  }
  return {checksums.begin(), checksums.end()};
}

Manifest parse_manifest(std::string_view text) {
  try {
    const ManifestJson json = ManifestJson::parse(text);
    if (json.at("version") != kExportFormatVersion) {
      throw InputError(
          say("has a format version that this npuprof does not know; install a newer npuprof"));
    }
    Manifest manifest;
    for (const ManifestJson& run : json.at("runs")) manifest.push_back(parse_run(run));
    return manifest;
  } catch (const ManifestJson::exception& error) {
    throw InputError(say("is damaged: {}", valid_utf8(error.what())));
  }
}

Manifest read_manifest(const fs::path& folder) {
  if (std::error_code ignored; !fs::exists(folder / kManifestName, ignored)) return {};
  return parse_manifest(read_small_file(folder / kManifestName));
}

Manifest read_manifest_if_sound(const fs::path& folder) {
  try {
    return read_manifest(folder);
  } catch (const InputError&) {
    return {};
  }
}

std::string manifest_text(const Manifest& manifest) {
  ManifestJson json = {{"version", kExportFormatVersion}, {"runs", ManifestJson::array()}};
  for (const ListedRun& run : manifest) json["runs"].push_back(run_json(run));
  return json.dump(1, ' ', false, ManifestJson::error_handler_t::replace) + "\n";
}

std::string describe_part(const Origin& origin, ListedFile::Role role) {
  if (role == ListedFile::kMetadata) return "";
  return std::string(
      trim(origin.window + " " + (role == ListedFile::kSomeKeys ? origin.keys : "")));
}

}  // namespace npuprof::inline read
