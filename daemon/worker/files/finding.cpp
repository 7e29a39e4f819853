#include "worker/files/finding.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <csignal>
#include <span>

#include "contract/source_file.h"
#include "contract/spelling.h"
#include "os/wait.h"
#include "store/s3.h"
#include "worker/failure.h"

namespace freshet::worker {
namespace {

constexpr std::size_t most_files = 100'000;
constexpr Duration longest_wait = 5s;

using Steps = std::vector<std::string>;

Steps steps_of(const fs::path& path) {
  Steps steps{path.begin(), path.end()};
  std::erase_if(steps, [](const std::string& step) { return step.empty() || step == "."; });
  return steps;
}

// What editors, browsers and uploaders call a file until it is whole, and the lock files of office programs.
bool is_temporary(const std::string& name) {
  return name.starts_with('.') || name.starts_with("~$") ||
         std::ranges::any_of(std::array{"~", ".tmp", ".part", ".partial", ".filepart", ".crdownload"},
                             [&name](const char* end) { return name.ends_with(end); });
}

bool step_matches(const std::string& glob, const std::string& name) {
  const bool is_wild = glob.find_first_of("*?[") != std::string::npos;
  return glob == name || (is_wild && !is_temporary(name) &&
                          ::fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD | FNM_NOESCAPE) == 0);
}

// With `as_folder`, whether something inside `path` could match.
bool matches(std::span<const std::string> glob, std::span<const std::string> path, bool as_folder) {
  if (glob.empty() || path.empty()) return path.empty() && glob.empty() != as_folder;
  if (glob.front() != "**")
    return step_matches(glob.front(), path.front()) && matches(glob.subspan(1), path.subspan(1), as_folder);
  return matches(glob.subspan(1), path, as_folder) ||
         (!is_temporary(path.front()) &&
          ((path.size() == 1 && glob.size() == 1) || matches(glob, path.subspan(1), as_folder)));
}

std::vector<StoredFile> candidates(const fs::path& folder, const std::string& glob) {
  if (is_on_s3(folder)) return s3_list((folder / glob.substr(0, glob.find_first_of("*?["))).string());
  if (!fs::is_directory(folder)) throw Unreachable{folder.string() + " is not a folder"};
  const Steps steps = steps_of(glob);
  std::vector<StoredFile> files;
  for (fs::recursive_directory_iterator walk{folder, fs::directory_options::follow_directory_symlink};
       walk != end(walk); ++walk) {
    if (walk.depth() >= 32 || !matches(steps, steps_of(walk->path().lexically_relative(folder)), true))
      walk.disable_recursion_pending();
    if (auto file = find_local_file(*walk)) files.push_back(std::move(*file));
  }
  return files;
}

// The kernel grants no lease on a file that is open for writing. It answers only the file's owner, and knows
// nothing of other hosts; hence settle_seconds.
bool is_open_for_writing(const fs::path& path) {
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  if (!file) return false;
  ::fcntl(file.get(), F_SETSIG, SIGURG);  // One that is ignored, for a writer who comes at this very moment.
  return ::fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

// Returns whether the file is at rest. Its age counts from `now`, so one wait serves all files.
bool wait_for_rest(const StoredFile& file, Duration settle, Instant now) {
  if (is_on_s3(file.path) || settle == 0s) return true;  // An object is there whole, or not at all.
  const Duration to_go = std::min(file.modified, now) + settle - now;
  if (to_go > longest_wait) return false;
  if (now + to_go > host_now()) wait_readable({}, now + to_go - host_now());
  const auto again = find_local_file(file.path);
  return again && again->stamp == file.stamp && !is_open_for_writing(file.path);
}

}  // namespace

FoundFiles find_files(const fs::path& folder, const FileOptions& options) {
  const Steps glob = steps_of(options.path);
  const std::size_t start = (folder / "").string().size();
  std::vector<FoundFile> files;
  for (StoredFile& file : candidates(folder, options.path)) {
    const std::string name = file.path.string().substr(start);
    if (matches(glob, steps_of(name), false)) files.push_back({std::move(file), as_text(name)});
  }
  if (files.size() > most_files)
    throw bad_configuration(fmt::format("{} matches more than the limit of {} files; move old ones away",
                                        options.path, most_files));
  std::ranges::sort(files, {}, &FoundFile::name);
  FoundFiles found;
  const Instant now = host_now();
  for (FoundFile& file : files) {
    wait_for_rest(file, options.settle, now) ? found.ready.push_back(std::move(file))
                                             : found.waiting.push_back(file.name);
  }
  return found;
}

std::optional<FileOptions::Format> format_by_name(const std::string& name) {
  using enum FileOptions::Format;
  static const std::map<std::string, FileOptions::Format> formats{
      {".csv", csv},         {".tsv", csv},   {".tab", csv},     {".psv", csv},
      {".txt", csv},         {".xlsx", xlsx}, {".xlsm", xlsx},   {".xls", xlsx},
      {".parquet", parquet}, {".json", json}, {".jsonl", jsonl}, {".ndjson", jsonl}};
  fs::path path = lower_case(name);
  if (path.extension() == ".gz") path = path.stem();
  const auto found = formats.find(path.extension());
  return found == formats.end() ? std::nullopt : std::optional{found->second};
}

}  // namespace freshet::worker
