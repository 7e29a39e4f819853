#include "cli/output/diff.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/output/diagnostics.h"
#include "config/git_revision.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::cli {
namespace {

std::set<std::string> parse_effect_kinds(const std::string& list) {
  std::set<std::string> kinds;
  for (const std::string& part : split(list, ',')) {
    const std::string kind{trim(part)};
    if (std::ranges::count(effect_words, kind) == 0)
      throw std::invalid_argument{
          fmt::format("--fail-on has {}, which is not a kind of effect; the kinds are {}", quote(kind),
                      fmt::join(effect_words, ", "))};
    kinds.insert(kind);
  }
  return kinds;
}

class DiffCommand final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"diff", "Show what a change to the config will do. Needs no database",
            "  freshet diff HEAD:config config                what have I changed?\n"
            "  freshet diff origin/main:config HEAD:config --format markdown\n"
            "  freshet diff origin/main:config config --fail-on exposes_column,vault_refuses"};
  }

  void declare(Flags& flags) override {
    flags.argument("OLD", old_, "A config folder, a scheduler file, or either in Git as REV:PATH");
    flags.argument("NEW", new_, "The same");
    flags.choice("--format", format_, {"text", "markdown", "json"},
                 "markdown is for a comment on a pull request");
    flags.option("--fail-on", "KIND,...", fail_on_,
                 "Exit with 1 if the change has an effect of one of these kinds, such as exposes_column");
    flags.json(json_);
  }

  ExitCode run(const HostSettings& host) override {
    const std::set<std::string> refused = parse_effect_kinds(fail_on_);
    ConfigFiles before = read_config_at_path_or_revision(old_, host.environment);
    const ConfigFiles after = read_config_at_path_or_revision(new_, host.environment);
    // The change may be the one that adds the environment.
    if (before.overlay && before.overlay->unreadable) before = read_config_at_path_or_revision(old_, "");
    const Config old_config = compile_full_config_or_throw(before);
    const Config new_config = compile_full_config_or_throw(after);
    const ConfigComparison comparison{old_config, new_config, host_now(), read_scripts(new_config)};
    comparison.print(json_ ? "json" : format_);
    std::set<std::string> found;
    for (const Effect& effect : comparison.effects()) {
      if (refused.contains(to_string(effect.kind))) found.insert(to_string(effect.kind));
    }
    if (found.empty()) return ExitCode::ok;
    static_cast<void>(std::fflush(stdout));
    throw std::runtime_error{
        fmt::format("the change has effects that --fail-on names: {}", fmt::join(found, ", "))};
  }

 private:
  [[nodiscard]] ScriptsBeforeAndAfter read_scripts(const Config& config) const {
    std::set<std::string> paths;
    std::set<std::string> projects;
    for (const auto& [name, load] : config.loads) {
      paths.merge(script_paths_of(load));
      if (const auto project = dbt_project_path_of(load)) projects.insert(*project);
    }
    const auto read = [&](const std::string& version) {
      std::map<std::string, std::string> files = read_files_beside_config(version, paths);
      for (const std::string& project : projects)
        files.merge(read_dbt_project_beside_config(version, project));
      return files;
    };
    return {read(old_), read(new_)};
  }

  std::string old_;
  std::string new_;
  std::string format_ = "text";
  std::string fail_on_;
  bool json_ = false;
};

}  // namespace

CommandPtr diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace freshet::cli
