#include "master/reload.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "contract/compile.h"
#include "contract/spelling.h"
#include "control/mirror.h"
#include "os/git.h"

namespace freshet {
namespace {

std::string list_errors(const Diagnostics& diagnostics) {
  constexpr int most_listed = 20;
  std::string lines;
  int listed = 0;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.severity == Severity::error && listed++ < most_listed)
      lines += headline(diagnostic) + "\n";
  }
  return lines;
}

// Only files that have passed are ever stored, so no literal password reaches the database.
Sources files_in_force(const Sources& read, const Contract& contract, const std::set<LoadName>& kept,
                       const Sources& last_good) {
  Sources in_force{.scheduler = read.scheduler};
  for (const auto& [name, load] : contract.loads) {
    const auto& files = kept.contains(name) ? last_good.load_files : read.load_files;
    if (const auto file = files.find(name); file != files.end()) in_force.load_files.insert(*file);
  }
  return in_force;
}

// Returns what happened, in a line.
std::string activate(Database& database, const Change& change, const Sources& read,
                     const Contract& read_contract, const std::set<LoadName>& bad_loads,
                     const std::string& commit) {
  Mirror mirror;
  mirror.refresh(database);
  const auto& active = mirror.config();
  // A scheduler file that is given alone may have no load files beside it, and that must not erase them.
  std::set<LoadName> kept = bad_loads;
  for (const auto& [name, load] : read_contract.loads) {
    if (!load.disabled && !load.work) kept.insert(name);
  }
  const Sources last_good = active && !kept.empty() ? read_config_sources(database, active->id) : Sources{};
  const Sources in_force = files_in_force(read, read_contract, kept, last_good);
  const std::string hash = in_force.hash();

  const bool unchanged = active && active->hash == hash;
  if (unchanged) {
    set_config_commit(database, change, active->id, commit);
  } else {
    // A last good file may disable a load that the bad one would not have.
    const auto patched = kept.empty() ? std::nullopt : compile(in_force, std::nullopt).contract;
    const Contract none;
    activate_config(database, change, {in_force, read.hash(), commit, acting_user()},
                    hand_over(active ? active->contract : none, patched ? *patched : read_contract,
                              mirror.states(), mirror.now()));
  }
  std::string summary = fmt::format("config {:.12} is {}, with {}", hash, unchanged ? "unchanged" : "active",
                                    count_of(read_contract.loads.size(), "load"));
  if (!bad_loads.empty()) {
    summary +=
        fmt::format("; {} refused, and any last good version kept", count_of(bad_loads.size(), "load file"));
  }
  return summary;
}

}  // namespace

void log_diagnostics(const fs::path& folder, const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    spdlog::log(diagnostic.severity == Severity::error ? spdlog::level::err : spdlog::level::warn, "{} ({})",
                (folder / "").string() + headline(diagnostic), diagnostic.suggestion);
  }
}

Reloaded publish(Database& database, const fs::path& path, const Sources& sources) {
  // The slow parts come before the transaction, which holds up every claim.
  Compiled compiled = compile(sources, host_now());
  const std::string commit = compiled.contract ? commit_of(sources.folder).value_or("") : "";

  Change change{database};
  std::string summary =
      compiled.contract ? activate(database, change, sources, *compiled.contract, compiled.bad_loads, commit)
                        : path.string() + " is refused, and nothing has changed";
  record_reload(database, change, path, sources.hash(), list_errors(compiled.diagnostics));
  change.commit();
  return {std::move(compiled.diagnostics), std::move(summary)};
}

}  // namespace freshet
