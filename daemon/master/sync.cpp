#include "master/sync.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "config/compile.h"
#include "config/scripts.h"
#include "control/git_sync_status.h"
#include "control/state_cache.h"
#include "master/git_checkouts.h"
#include "master/reload.h"
#include "os/git.h"

namespace freshet {
namespace {

// Long enough for somebody to look at what ran last night.
constexpr Duration checkouts_kept = 24h;

fs::path folder_in(const fs::path& checkout, const GitSource& source) {
  return source.subfolder.empty() ? checkout : checkout / source.subfolder;
}

// Empty if there is none.
std::string first_error(const fs::path& folder, const GitSource& source) {
  if (!fs::is_directory(folder)) return "it has no folder " + source.subfolder.string();
  const ConfigFiles files = read_config_files(folder, source.environment);
  const CompiledConfig compiled = compile_config(files, host_now());
  const Diagnostics diagnostics = has_errors(compiled.diagnostics)
                                      ? compiled.diagnostics
                                      : find_missing_scripts(files, compiled.config.value(), Severity::error);
  const auto error = std::ranges::find(diagnostics, Severity::error, &Diagnostic::severity);
  if (error == diagnostics.end()) return "";
  log_diagnostics(source.subfolder, diagnostics);
  return diagnostic_headline(*error);
}

void switch_to_commit(const GitCheckouts& checkouts, const std::string& commit, const fs::path& link,
                      const GitSource& source) {
  const fs::path checkout = checkouts.add(commit);
  if (const std::string error = first_error(folder_in(checkout, source), source); !error.empty()) {
    checkouts.remove(checkout);
    throw std::runtime_error{
        fmt::format("commit {:.12} is refused, and nothing has changed: {}", commit, error)};
  }
  checkouts.repoint_link(link, folder_in(checkout, source));
}

// A run keeps using the checkout in which it started.
Instant oldest_in_use(const SchedulerStateCache& cache) {
  Instant oldest = cache.now();
  for (const auto& [name, state] : cache.states()) {
    if (state.running()) oldest = std::min(oldest, state.last_run.value().started_at.value_or(oldest));
  }
  return oldest;
}

std::string publish_or_throw(Database& database, const fs::path& link, const ConfigFiles& files,
                             const std::string& commit) {
  const auto [diagnostics, summary] =
      check_and_activate_config(database, {}, link, files, ReloadCause::requested);
  const auto error = std::ranges::find(diagnostics, Severity::error, &Diagnostic::severity);
  if (error == diagnostics.end()) return summary;
  throw std::runtime_error{fmt::format("commit {:.12} is refused: {}", commit, diagnostic_headline(*error))};
}

std::string fetch_and_publish(Database& database, const GitCheckouts& checkouts, const fs::path& link,
                              const GitSource& source) {
  const std::string commit = checkouts.fetch(source.url, source.branch);
  const fs::path checkout = checkouts.checkout_of(link);
  const bool is_new = checkout.empty() || fs::read_symlink(link) != folder_in(checkout, source) ||
                      checked_out_commit(link) != commit;
  if (is_new) switch_to_commit(checkouts, commit, link, source);

  // Publish now instead of waiting for the daemon's next poll. This also completes a sync that was
  // interrupted after it moved the link.
  const ConfigFiles files = read_config_files(link, source.environment);
  std::string summary = "nothing is new";
  if (is_new || config_folder_has_changed(database, link, files.hash()))
    summary = publish_or_throw(database, link, files, commit);

  SchedulerStateCache cache;
  cache.refresh(database);
  try {
    checkouts.prune(link, oldest_in_use(cache) - checkouts_kept);
  } catch (const std::runtime_error& error) {
    spdlog::warn("an old checkout stays: {}", error.what());
  }
  if (!cache.config() || cache.overview().commit != commit) {
    throw std::runtime_error{
        fmt::format("the active config is not commit {:.12}: another folder has been published since; "
                    "`freshet reload` or the next commit goes back to Git's",
                    commit)};
  }
  if (!run_git(link, {"status", "--porcelain", "--untracked-files=no"}).empty()) {
    throw std::runtime_error{fmt::format(
        "{} has been edited by hand; commit that change, as the next commit replaces it", link.string())};
  }
  return fmt::format("at commit {:.12}: {}", commit, summary);
}

}  // namespace

std::string sync_config(Database& database, const fs::path& state_dir, const fs::path& link,
                        const GitSource& source) {
  try {
    std::string summary = fetch_and_publish(database, GitCheckouts{state_dir}, link, source);
    record_git_sync_status(database, "");
    return summary;
  } catch (const ConnectionLost&) {
    throw;
  } catch (const std::runtime_error& error) {
    record_git_sync_status(database, error.what());
    throw;
  }
}

}  // namespace freshet
