#include "export/output_set.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "base/timings.h"
#include "export/leftovers.h"
#include "read/capture/folders.h"
#include "write/database.h"

namespace npuprof::inline exporting {
namespace {

namespace fs = std::filesystem;

constexpr size_t kNamesInRefusal = 40;

[[noreturn]] void refuse(const std::vector<EarlierFile>& files, const fs::path& folder) {
  std::map<std::string, std::vector<std::string>> names_by_cause;
  for (const EarlierFile& file : files) {
    if (file.cause.empty()) continue;
    names_by_cause[file.cause].push_back(file.path.lexically_proximate(folder));
  }
  std::string message = folder.string() + ": nothing was written";
  for (auto& [cause, names] : names_by_cause) {
    if (names.size() > kNamesInRefusal) {
      const size_t more = names.size() - kNamesInRefusal;
      names.resize(kNamesInRefusal);
      names.push_back(fmt::format("and {} more", more));
    }
    message += fmt::format(", since {}: {}", cause, fmt::join(names, ", "));
  }
  // Exports have no --lang, so this message is English only.
  throw InputError(Phrase(
      message + "; write into another folder with -o DIR, or give --force to remove these files"));
}

bool have_same_bytes(const fs::path& first, const fs::path& second) {
  std::error_code error;
  if (fs::file_size(first, error) != fs::file_size(second, error) || error) return false;
  std::ifstream one(first, std::ios::binary);
  std::ifstream other(second, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return one && other && std::equal(Bytes(one), Bytes(), Bytes(other));
}

// Runs that write into one folder take turns from their last look at it until their files are in
// place. Where the file system has no locks, they go ahead without.
std::vector<Descriptor> lock_folders(const std::vector<Destination>& destinations) {
  std::set<fs::path> folders;
  for (const Destination& destination : destinations) {
    for (const fs::path& folder : destination.folders) {
      if (is_folder(folder)) folders.insert(fs::canonical(folder));
    }
  }
  std::vector<Descriptor> locks;
  for (const fs::path& folder : folders) {
    flock(locks.emplace_back(open(folder.c_str(), O_RDONLY | O_CLOEXEC)).number(), LOCK_EX);
  }
  return locks;
}

void create_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw Error(fmt::format("{}: cannot be created: {}", folder.native(), error.message()));
  }
}

}  // namespace

void OutputSet::add_destination(Destination destination) {
  std::vector<fs::path>& folders = destination.folders;
  folders.erase(std::unique(folders.begin(), folders.end()), folders.end());
  destinations_.push_back(std::move(destination));
}

Destination& OutputSet::destination_of(const fs::path& folder) {
  for (Destination& destination : destinations_) {
    if (std::ranges::count(destination.folders, folder) > 0) return destination;
  }
  throw std::logic_error(folder.string() + " is in no destination");
}

ReplacedKind& OutputSet::replaced_kind(const FileKind& kind) {
  const auto key = [](const FileKind& each) {
    return std::tie(each.stem, each.extension, each.folder);
  };
  for (ReplacedKind& replaced : replaced_) {
    if (key(replaced.kind) == key(kind)) return replaced;
  }
  return replaced_.emplace_back(ReplacedKind{kind});
}

void OutputSet::replace(const FileKind& kind) { replaced_kind(kind); }

void OutputSet::add(const FileKind& kind, Write write, std::optional<size_t> slice) {
  replaced_kind(kind).has_content |= write != nullptr;
  if (!write) return;
  Planned& planned = planned_.emplace_back();
  planned.kind = kind;
  planned.slice = slice;
  planned.write = std::move(write);
}

void OutputSet::add_either_form(const FileKind& plain, bool gzip, Write write) {
  FileKind zipped = plain;
  zipped.extension += ".gz";
  replaced_kind(gzip ? plain : zipped).has_content = write != nullptr;
  add(gzip ? zipped : plain, std::move(write));
}

void OutputSet::add_database(const FileKind& kind, std::vector<Table> tables, Progress& progress) {
  if (tables.empty()) return replace(kind);
  const std::string part = describe_part(destination_of(kind.folder).origin, kind.role);
  if (!part.empty()) {
    tables.push_back({std::string(kPartTable),
                      {{"selection", "TEXT"}},
                      1,
                      [part](size_t /*row*/, RowBuilder out) { out.add(Text(part)); }});
  }
  for (const Table& table : tables) progress.expect(table.rows);
  add(kind, [tables = std::move(tables), &progress](OutputFile& file) {
    write_database(tables, file, progress);
  });
}

std::vector<EarlierFile> OutputSet::judge() {
  std::vector<EarlierFile> all;
  for (Destination& destination : destinations_) {
    const std::vector<EarlierFile> files = judge_earlier_files(destination, replaced_);
    destination.origin.is_salvaged = policy_ == WhenInTheWay::kWriteBeside &&
                                     std::ranges::any_of(files, &EarlierFile::holds_more);
    all.insert(all.end(), files.begin(), files.end());
  }
  return all;
}

// Two runs within one second would otherwise give their files the same names.
std::string OutputSet::unused_stamp() const {
  for (std::time_t time = std::time(nullptr);; ++time) {
    std::string stamp = fmt::format("{:%Y%m%d%H%M%S}", fmt::localtime(time));
    const auto is_taken = [&](const Planned& each) {
      std::error_code ignored;
      return each.kind.has_stamp &&
             fs::exists(each.kind.folder / each.kind.name(stamp, each.slice), ignored);
    };
    if (policy_ != WhenInTheWay::kWriteBeside || std::ranges::none_of(planned_, is_taken)) {
      return stamp;
    }
  }
}

void OutputSet::write_files() {
  const TimedPass pass("write the files");
  const std::string stamp = unused_stamp();
  for (Planned& planned : planned_) {
    const fs::path path = planned.kind.folder / planned.kind.name(stamp, planned.slice);
    create_folder(path.parent_path());
    planned.file.emplace(path);
  }
  // A job is dropped as soon as it is done, which frees the tables that only it holds.
  tbb::parallel_for_each(planned_.begin(), planned_.end(), [](Planned& planned) {
    std::exchange(planned.write, nullptr)(*planned.file);
  });
  for (Planned& planned : planned_) planned.file->finish();
}

void OutputSet::settle_by_content(std::vector<EarlierFile>& earlier) const {
  for (EarlierFile& file : earlier) {
    if (file.fate != EarlierFile::kInTheWayUnlessSame) continue;
    const bool is_same = std::ranges::any_of(planned_, [&](const Planned& planned) {
      return planned.kind.matches(file.path.lexically_relative(planned.kind.folder).native()) &&
             have_same_bytes(planned.file->finished_path(), file.path);
    });
    file.fate = is_same ? EarlierFile::kReplaced : EarlierFile::kInTheWay;
    if (is_same) file.cause.clear();
  }
}

void OutputSet::write_manifests(const std::vector<EarlierFile>& going) {
  std::set<fs::path> unlisted;
  for (const EarlierFile& file : going) unlisted.insert(file.path);
  std::deque<OutputFile> manifests;
  std::vector<fs::path> emptied;
  for (const Destination& destination : destinations_) {
    for (const fs::path& folder : destination.folders) {
      ListedRun run{destination.origin};
      for (const Planned& each : planned_) {
        if (!each.file || each.kind.folder != folder) continue;
        unlisted.insert(each.file->path());
        run.files.push_back(
            {each.file->path().lexically_relative(folder), each.file->size(), each.kind.role});
      }
      Manifest manifest = read_manifest_if_sound(folder);
      size_t dropped = 0;
      for (ListedRun& earlier : manifest) {
        dropped += std::erase_if(earlier.files, [&](const ListedFile& file) {
          std::error_code ignored;
          return unlisted.contains(folder / file.name) || !fs::exists(folder / file.name, ignored);
        });
      }
      if (dropped == 0 && run.files.empty()) continue;
      manifest.push_back(std::move(run));
      std::erase_if(manifest, [](const ListedRun& each) { return each.files.empty(); });
      if (manifest.empty()) {
        emptied.push_back(folder / kManifestName);
      } else {
        manifests.emplace_back(folder / kManifestName).append(manifest_text(manifest));
        manifests.back().finish();
      }
    }
  }
  for (OutputFile& manifest : manifests) manifest.publish();
  for (const fs::path& manifest : emptied) remove_earlier_file(manifest);
}

Published OutputSet::publish() {
  const auto refuse_if_in_the_way = [&](const std::vector<EarlierFile>& files) {
    if (policy_ != WhenInTheWay::kRefuse) return;
    if (std::ranges::count(files, EarlierFile::kInTheWay, &EarlierFile::fate) == 0) return;
    refuse(files, destinations_.front().folders.front());
  };
  // Metadata alone would only pass for an export.
  if (std::ranges::all_of(planned_, [](const Planned& planned) {
        return planned.kind.role == ListedFile::kMetadata;
      })) {
    planned_.clear();
    std::erase_if(replaced_, [](const ReplacedKind& replaced) {
      return replaced.kind.role == ListedFile::kMetadata;
    });
  }
  refuse_if_in_the_way(judge());
  write_files();

  // Another run may have published while this one was writing.
  const std::vector<Descriptor> locks = lock_folders(destinations_);
  std::vector<EarlierFile> going = judge();
  settle_by_content(going);
  refuse_if_in_the_way(going);
  std::erase_if(going, [](const EarlierFile& file) { return file.fate == EarlierFile::kStays; });

  Published published;
  for (Planned& planned : planned_) {
    const auto earlier = std::ranges::find(going, planned.file->path(), &EarlierFile::path);
    const bool is_taken = policy_ == WhenInTheWay::kWriteBeside && earlier != going.end() &&
                          earlier->fate == EarlierFile::kInTheWay;
    if (planned.kind.role != ListedFile::kMetadata) {
      (is_taken ? published.skipped : published.written).push_back(planned.file->path());
    }
    if (is_taken) planned.file.reset();
  }
  if (policy_ == WhenInTheWay::kWriteBeside) going.clear();

  // The manifests come first, so that not even a kill leaves a new part unmarked.
  write_manifests(going);
  std::vector<fs::path> changed = published.written;
  for (const EarlierFile& file : going) changed.push_back(file.path);
  remove_stale_side_files(changed);
  std::set<fs::path> fresh;
  for (Planned& planned : planned_) {
    if (!planned.file) continue;
    planned.file->publish();
    fresh.insert(planned.file->path());
  }
  for (const EarlierFile& file : going) {
    if (!fresh.contains(file.path)) remove_earlier_file(file.path);
    if (file.fate == EarlierFile::kInTheWay) published.lost.push_back(file.path);
    if (file.fate == EarlierFile::kOtherPart) published.other_parts.push_back(file.path);
  }
  for (const Destination& destination : destinations_) {
    std::ranges::for_each(destination.folders, remove_abandoned_partial_files);
  }
  return published;
}

}  // namespace npuprof::inline exporting
