#include "config/git_revision.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <sstream>
#include <stdexcept>

#include "config/dbt_project.h"
#include "config/yaml/limits.h"
#include "os/git.h"
#include "text/messages.h"
#include "text/spelling.h"
#include "text/strings.h"

namespace freshet {
namespace {

std::string resolve_revision(const std::string& revision) {
  try {
    run_git(".", {"rev-parse", "--git-dir"});
  } catch (const std::runtime_error& error) {
    throw std::invalid_argument{fmt::format("there is no such file, and {} cannot be a revision here: {}",
                                            quote(revision), error.what())};
  }
  try {
    return std::string{
        trim(run_git(".", {"rev-parse", "--verify", "--end-of-options", revision + "^{tree}"}))};
  } catch (const std::runtime_error&) {
    std::istringstream refs{run_git(".", {"for-each-ref", "--format=%(refname:short)"}) + "HEAD"};
    const auto nearest =
        nearest_spelling(revision, std::vector<std::string>{std::istream_iterator<std::string>{refs}, {}});
    throw std::invalid_argument{
        fmt::format("Git has no revision {}; {}", quote(revision),
                    nearest ? "did you mean " + *nearest + "?" : "it may need a `git fetch`")};
  }
}

struct GitObject {
  std::string id;
  std::string type;  // Empty if there is no such object, or a link leads out of the repository.
  std::size_t size = 0;
};

// One process for any number of files.
std::vector<GitObject> look_up(const fs::path& repository, const std::vector<std::string>& names) {
  std::string requests;
  for (const std::string& name : names) requests += name + "\n";
  std::istringstream replies{
      run_git_read_only(repository, {"cat-file", "--batch-check", "--follow-symlinks"}, requests)};
  std::vector<GitObject> objects;
  for (std::string line; std::getline(replies, line);) {
    GitObject& object = objects.emplace_back();
    if (line.ends_with(" missing")) continue;
    // "symlink 12" or "dangling 12", and then that many bytes and a line end.
    if (std::istringstream{line} >> object.id >> object.type >> object.size) continue;
    replies.ignore(std::stoll(object.type) + 1);
    object = {};
  }
  return objects;
}

// By id.
std::map<std::string, std::string> read_blobs(const fs::path& repository, const std::set<std::string>& ids) {
  std::string requests;
  for (const std::string& id : ids) requests += id + "\n";
  std::istringstream replies{run_git_read_only(repository, {"cat-file", "--batch"}, requests)};
  std::map<std::string, std::string> texts;
  for (GitObject object; replies >> object.id >> object.type >> object.size;) {
    std::string& text = texts[object.id];
    text.resize(object.size);
    replies.ignore().read(text.data(), static_cast<std::streamsize>(object.size));
  }
  return texts;
}

class GitFolder {
 public:
  // `prefix` is the folder, as the start of an object's name.
  GitFolder(const fs::path& repository, const std::string& prefix, const GitObject& tree)
      : repository_{repository}, prefix_{prefix} {
    // "100644 blob ID SIZE<tab>NAME". Asking for each by its name would search the tree each time.
    std::istringstream entries{
        run_git_read_only(repository, {"ls-tree", "--full-tree", "--long", "-z", tree.id})};
    std::vector<std::string> links;
    for (std::string entry; std::getline(entries, entry, '\0');) {
      const std::string name = entry.substr(entry.find('\t') + 1);
      if (!is_yaml_name(name) || name.find('\n') != std::string::npos) continue;
      std::string mode;
      GitObject& object = objects_[*names_.insert(name).first];
      std::istringstream{entry} >> mode >> object.type >> object.id >> object.size;
      if (mode == "120000") links.push_back(prefix + name);
    }
    auto link = links.begin();
    for (GitObject& target : links.empty() ? std::vector<GitObject>{} : look_up(repository, links))
      objects_[link++->substr(prefix.size())] = std::move(target);
    fetch(repository);
  }

  [[nodiscard]] const std::set<std::string>& names() const { return names_; }

  [[nodiscard]] std::string read(const std::string& name, std::size_t limit) const {
    if (!is_yaml_name(name)) return read_other_file(name, limit);
    const auto object = objects_.find(name);
    if (object == objects_.end() || object->second.type != "blob")
      throw std::runtime_error{name + " is not a YAML file in Git"};
    if (object->second.size <= limit && texts_.contains(object->second.id))
      return texts_.at(object->second.id);
    throw std::runtime_error{
        fmt::format("{} is too large: it has {} bytes, and the limit is {}, or {} for the folder", name,
                    object->second.size, limit, limits::folder_bytes)};
  }

 private:
  // A calendar, which may be in a subfolder.
  [[nodiscard]] std::string read_other_file(const std::string& path, std::size_t limit) const {
    const GitObject object = look_up(repository_, {prefix_ + path}).at(0);
    if (object.type != "blob") throw std::runtime_error{path + " is not a file in Git"};
    if (object.size > limit)
      throw std::runtime_error{
          fmt::format("{} is too large: it has {} bytes, and the limit is {}", path, object.size, limit)};
    return run_git_read_only(repository_, {"cat-file", "blob", object.id});
  }

  void fetch(const fs::path& repository) {
    std::set<std::string> ids;
    std::size_t bytes = 0;
    for (const auto& [name, object] : objects_) {
      if (object.type != "blob" || object.size > limits::scheduler_file_bytes) continue;
      bytes += object.size;
      if (bytes <= limits::folder_bytes) ids.insert(object.id);
    }
    texts_ = read_blobs(repository, ids);
  }

  fs::path repository_;
  std::string prefix_;
  std::set<std::string> names_;
  std::map<std::string, GitObject> objects_;
  std::map<std::string, std::string> texts_;  // By id.
};

// What REV:PATH names.
struct ConfigInGit {
  std::string revision;
  std::string root;  // The start of the name of each object of that revision.
  fs::path folder;
  GitObject tree;         // Of the folder.
  std::string scheduler;  // Empty if the name is that of a folder.
};

ConfigInGit find_config_in_git(const std::string& name) {
  const std::size_t colon = name.find(':');
  if (colon == 0 || colon == std::string::npos || name.find('\n') != std::string::npos)
    throw std::invalid_argument{name +
                                " does not exist; give a config folder, a scheduler file, or REV:PATH"};

  const std::string revision = name.substr(0, colon);
  const std::string root = resolve_revision(revision) + ":";
  const fs::path given = name.substr(colon + 1);
  // Git counts from the repository's top, unless the path starts with a dot.
  const bool from_here = !given.empty() && (*given.begin() == "." || *given.begin() == "..");
  const fs::path here{from_here ? trim(run_git(".", {"rev-parse", "--show-prefix"})) : ""};
  // Appending a file name and removing it again strips a trailing dot or slash.
  const fs::path path = (here / given / "file").lexically_normal().parent_path();

  const std::vector<GitObject> found =
      look_up(".", {root + path.string(), root + path.parent_path().string()});
  if (found[0].type.empty())
    throw std::invalid_argument{
        fmt::format("{} has no {}, counting from the repository's top", revision, quote(path.string()))};
  const bool is_folder = found[0].type == "tree";
  return {revision, root, is_folder ? path : path.parent_path(), found[is_folder ? 0 : 1],
          is_folder ? "" : path.filename()};
}

constexpr std::size_t largest_compared_file = std::size_t{16} << 20U;

std::string size_in_place_of_content(std::size_t size) { return fmt::format("{} bytes", size); }

std::map<std::string, std::string> read_files_in_folder(const fs::path& folder,
                                                        const std::set<std::string>& paths) {
  std::map<std::string, std::string> contents;
  for (const std::string& path : paths) {
    if (std::error_code too_long; !fs::is_regular_file(folder / path, too_long)) continue;
    const std::size_t size = fs::file_size(folder / path);
    try {
      contents[path] = size > largest_compared_file ? size_in_place_of_content(size)
                                                    : read_file(folder / path, largest_compared_file);
    } catch (const std::runtime_error&) {
      continue;  // A command may name a file that only the daemon may read, such as a key.
    }
  }
  return contents;
}

std::map<std::string, std::string> read_files_in_git(const ConfigInGit& config,
                                                     const std::set<std::string>& paths) {
  std::vector<std::string> asked;
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    const std::string from_top = (config.folder / path).lexically_normal();
    // Git stops at a path that leaves the repository.
    if (from_top.starts_with("../") || from_top.find('\n') != std::string::npos) continue;
    asked.push_back(path);
    names.push_back(config.root + from_top);
  }
  const std::vector<GitObject> objects = look_up(".", names);
  std::set<std::string> ids;
  for (const GitObject& object : objects) {
    if (object.type == "blob" && object.size <= largest_compared_file) ids.insert(object.id);
  }
  const std::map<std::string, std::string> texts = read_blobs(".", ids);
  std::map<std::string, std::string> contents;
  for (std::size_t index = 0; index < objects.size(); ++index) {
    const auto& [id, type, size] = objects[index];
    if (type == "blob")
      contents[asked.at(index)] = ids.contains(id) ? texts.at(id) : size_in_place_of_content(size);
  }
  return contents;
}

}  // namespace

ConfigFiles read_config_at_path_or_revision(const std::string& name, const std::string& environment) {
  if (std::error_code too_long; fs::exists(name, too_long)) return read_config_files(name, environment);
  const auto [revision, root, folder, tree, scheduler] = find_config_in_git(name);
  const GitFolder files{".", root + (folder / "").string(), tree};
  return read_config_files(
      {revision + ":" + folder.string(), files.names(), std::bind_front(&GitFolder::read, &files)}, scheduler,
      environment);
}

std::map<std::string, std::string> read_files_beside_config(const std::string& name,
                                                            const std::set<std::string>& paths) {
  if (paths.empty()) return {};
  if (std::error_code too_long; fs::exists(name, too_long))
    return read_files_in_folder(config_folder(name), paths);
  return read_files_in_git(find_config_in_git(name), paths);
}

std::map<std::string, std::string> read_dbt_project_beside_config(const std::string& name,
                                                                  const fs::path& project) {
  std::set<std::string> paths;
  if (std::error_code too_long; fs::exists(name, too_long)) {
    for (const auto& [path, text] : read_dbt_project_files(config_folder(name) / project))
      paths.insert(project / path);
    return read_files_beside_config(name, paths);
  }
  const ConfigInGit config = find_config_in_git(name);
  const std::string from_top = (config.folder / project / "file").lexically_normal().parent_path();
  if (from_top.starts_with("..") || from_top.find('\n') != std::string::npos) return {};
  const GitObject tree = look_up(".", {config.root + from_top}).at(0);
  if (tree.type != "tree") return {};
  for (const std::string& path :
       split(run_git_read_only(".", {"ls-tree", "--full-tree", "-r", "--name-only", "-z", tree.id}), '\0')) {
    if (is_dbt_project_file(path)) paths.insert(project / path);
  }
  return read_files_beside_config(name, paths);
}

bool config_files_match_commit(const ConfigFiles& files, const fs::path& folder, const std::string& commit) {
  try {
    const std::string prefix =
        commit + ":" + std::string{trim(run_git_read_only(folder, {"rev-parse", "--show-prefix"}))};
    const GitObject tree = look_up(folder, {prefix}).at(0);
    if (tree.type != "tree") return false;
    const GitFolder committed{folder, prefix, tree};
    const auto is_unchanged = [&committed](const ConfigFile& file) {
      return decode_config_file(file.name, committed.read(file.name, limits::scheduler_file_bytes)).text ==
             file.text;
    };
    return std::ranges::all_of(files.scheduler_files(),
                               [&](const ConfigFile* file) { return is_unchanged(*file); }) &&
           std::ranges::all_of(std::views::values(files.load_files), is_unchanged);
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace freshet
