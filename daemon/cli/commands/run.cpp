#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/control_session.h"
#include "cli/load_lookup.h"
#include "cli/manual_run.h"
#include "cli/output/diagnostics.h"
#include "config/model/shell_line.h"
#include "config/parse/lake_table_checks.h"
#include "config/parse/load_file.h"
#include "config/schema.h"
#include "control/daemons.h"
#include "control/loads.h"
#include "control/openlineage_queue.h"
#include "lake/location.h"
#include "planner/blackouts.h"
#include "supervisor/make_job.h"
#include "supervisor/openlineage_sender.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::cli {
namespace {

// The load's lock would not protect a table that another load writes too.
void require_tables_of_its_own(const Load& load, const Config& config) {
  if (!load.uses_the_lake()) return;
  std::map<LoadName, Load> loads = config.loads;
  loads[load.name] = load;
  for (const auto& [name, problem] : find_tables_with_two_writers(loads)) {
    if (name == load.name) throw std::runtime_error{problem + "; give it another schema with into:"};
  }
}

// What makes this run differ from one that a daemon would start; empty if nothing does.
std::string drift_from_the_active_config(ControlSession& session, const ConfigFiles& files,
                                         const Load& load) {
  const auto& active = session.cache().config();
  const Load* in_force = active ? active->find(load.name) : nullptr;
  if (in_force == nullptr || !in_force->work) return "";
  std::vector<std::string> keys;
  const SettingsByKeyPath theirs = settings_for_diff(*in_force);
  const SettingsByKeyPath ours = settings_for_diff(load);
  std::vector<SettingsByKeyPath::value_type> differing;
  std::ranges::set_symmetric_difference(theirs, ours, std::back_inserter(differing));
  for (const auto& [key, value] : differing) {
    if (!value.empty() && (keys.empty() || keys.back() != key)) keys.push_back(key);
  }
  if (!keys.empty()) return shorten(fmt::to_string(fmt::join(keys, ", ")), 300);
  const ConfigFile& file = files.load_files.at(load.name);
  return read_stored_config_files(session.database(), active->id).load_files.at(load.name).text == file.text
             ? ""
             : "the text of " + file.name;
}

// There may be no daemon to send the run's events. A failure leaves them in the queue, and does not fail the
// run.
void send_events_in_the_background(const OpenLineageReceiver& receiver, const DatabaseAddress& address,
                                   const fs::path& config_folder) {
  std::string problem;
  try {
    Database database{address};
    problem = read_openlineage_queue(database).problem;
    start_openlineage_sender(database, receiver, address, config_folder);
  } catch (const std::runtime_error& error) {
    problem = error.what();
  }
  if (!problem.empty()) spdlog::warn("OpenLineage events wait in the queue: {}", problem);
}

class RunCommand final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"run", "Run a load once in the foreground, under its lock. Needs no daemon",
            "  freshet run Sales_Salesforce --config config/   uses that folder for this run alone\n"
            "  freshet run Finance_SAP --force                 even though it is disabled"};
  }

  void declare(Flags& flags) override {
    flags.argument("LOAD", load_, "Domain_Source");
    flags.repeated_option("--entity", "NAME", entities_,
                          "Land only this one. Such a run does not make the load fresh");
    flags.flag("--dry-run", dry_run_,
               "Read the source and say what would change. It takes no lock, and writes nothing");
    flags.flag("--force", force_, "Run it even if it is disabled, or in a blackout");
    flags.flag("--allow-drift", allow_drift_,
               "Run it even if its files differ from the active config's. `freshet history` records that");
    flags.option("--reason", "TEXT", reason_, "Why you do this, for `freshet history`");
  }

  ExitCode run(const HostSettings& host) override {
    const OpenLineageReceiver receiver =
        make_openlineage_receiver(host.openlineage_url, host.openlineage_namespace);
    const DatabaseAddress address = host.address_as_service_user();

    // The folder is checked first where it can be, so that a typo creates no database.
    std::optional<ControlSession> session;
    if (host.config.empty()) session.emplace(address, ControlSession::Setup::create_if_missing);
    ConfigFiles files = read_config_from_flag_or_default(host, session ? &*session : nullptr);
    Config config = compile_config_or_throw(files).config.value();
    if (is_selector(load_))
      load_ = require_exactly_one_load(select_loads_in_config(config, load_), load_).text();
    Load load = read_load_for_manual_run(files, config, LoadName{load_});
    if (!session) {
      refuse_unless_forced(load);
      session.emplace(address, ControlSession::Setup::create_if_missing);
    }
    if (session->environment(host.environment) != files.environment) {
      files = read_config_from_flag_or_default(host, &*session);
      config = compile_config_or_throw(files).config.value();
      load = read_load_for_manual_run(files, config, LoadName{load_});
    }
    refuse_unless_forced(load);
    require_tables_of_its_own(load, config);
    if (const auto& active = session->cache().config()) require_tables_of_its_own(load, *active);
    if (dry_run_) {
      session.reset();
      return print_dry_run(load, make_job(load, address, files.folder));
    }
    if (const std::string why = load.needs_lake_on_host()
                                    ? why_lake_is_unreachable(address, session->cache().overview().lake)
                                    : "";
        !why.empty())
      throw std::runtime_error{why};
    const std::string drift = allowed_drift(*session, files, load);
    register_load(session->database(), load.name);
    free_locks_of_dead_runs(*session, config);
    session->refresh();
    if (const LoadState& state = session->cache().states().at(load.name);
        state.paused(session->cache().now()))
      spdlog::warn("{} is paused ({}), but `freshet run` ignores a pause", load_, state.pause.value().reason);
    refuse_during_a_blackout(*session, load);
    OperatorAction action = session->action(load_, reason_);
    if (!drift.empty()) action.detail = "with files that differ from the active config in " + drift;
    record_manual_run(session->database(), "run", action);
    const bool on_a_terminal = ::isatty(STDOUT_FILENO) != 0;
    if (!receiver.url.empty()) turn_openlineage_queue_on(session->database());
    const ExitCode code = run_load_manually(
        session, files, config, {.load = &load, .entities = entities_, .on_a_terminal = on_a_terminal});
    if (!receiver.url.empty()) send_events_in_the_background(receiver, address, files.folder);
    return code;
  }

 private:
  void refuse_unless_forced(const Load& load) const {
    require_known_entities(load, entities_);
    if (load.disabled && !force_ && !dry_run_) {
      throw std::runtime_error{fmt::format("{} is disabled in {}: {}; --force runs it anyway", load_,
                                           load.disabled->by, load.disabled->reason)};
    }
  }

  // The active config counts too, because the folder may be older than a planned blackout.
  void refuse_during_a_blackout(const ControlSession& session, const Load& load) const {
    const SchedulerStateCache& cache = session.cache();
    const Load* active = cache.config() ? cache.config()->find(load.name) : nullptr;
    for (const Load* version : {active, &load}) {
      if (version == nullptr || force_) continue;
      const Duration usual = usual_run_duration(*version, cache.states().at(load.name));
      if (const auto why = find_blocking_blackout(*version, usual, cache.now(), version->zone))
        throw std::runtime_error{fmt::format("{} cannot start: {}; --force runs it anyway", load_, *why)};
    }
  }

  [[nodiscard]] std::string allowed_drift(ControlSession& session, const ConfigFiles& files,
                                          const Load& load) const {
    std::string drift = drift_from_the_active_config(session, files, load);
    if (drift.empty() || allow_drift_) return drift;
    throw std::runtime_error{
        fmt::format("{} in {} differs from the active config in {}, and this run would write live data; put "
                    "the change in force "
                    "first, or give --allow-drift to run it as it is here",
                    load_, files.folder.string(), drift)};
  }

  [[nodiscard]] ExitCode print_dry_run(const Load& load, Job job) const {
    if (const HttpLoad* http = load.http()) {
      fmt::print("{} would send {} {}\n", load_, http->call->start.method, http->call->start.url);
      return ExitCode::ok;
    }
    if (const freshet::Command* command = load.command()) {
      fmt::print(
          "{} would run {}{}\n", load_,
          shell_line_of(command->arguments).value_or(fmt::to_string(fmt::join(command->arguments, " "))),
          load.runs_in_a_pod() ? " on Kubernetes" : "");
      return ExitCode::ok;
    }
    if (const DbtLoad* dbt = load.dbt()) {
      fmt::print("{} would run {} {} in {}{}\n", load_, dbt->program, dbt->command, dbt->project,
                 dbt->select.empty() ? "" : ", with --select " + join(dbt->select, " "));
      return ExitCode::ok;
    }
    job.loader().dry_run = true;
    job.loader().arguments = entities_;
    job.loader().on_a_terminal = ::isatty(STDOUT_FILENO) != 0;
    exec_loader(job);
  }

  std::string load_;
  std::vector<std::string> entities_;
  bool dry_run_ = false;
  bool force_ = false;
  bool allow_drift_ = false;
  std::string reason_;
};

}  // namespace

CommandPtr run_command() { return std::make_unique<RunCommand>(); }

}  // namespace freshet::cli
