#include <fmt/core.h>

#include "cli/command.h"
#include "cli/commands/lake_drop.h"
#include "cli/commands/lake_repair.h"
#include "cli/commands/lake_reports.h"
#include "cli/commands/lake_reset.h"
#include "cli/load_lookup.h"
#include "cli/output/diagnostics.h"
#include "cli/output_file.h"
#include "config/parse/lake_load_keys.h"
#include "config/yaml/limits.h"
#include "supervisor/make_job.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::cli {
namespace {

struct ActionUsage {
  std::size_t least;
  std::size_t most;
  const char* arguments;
};

const std::map<std::string, ActionUsage>& usages() {
  static const std::map<std::string, ActionUsage> all{
      {"sql", {1, 1, " QUERY"}},
      {"attach", {0, 0, ""}},
      {"tables", {0, 0, ""}},
      {"history", {1, 1, " TABLE"}},
      {"lineage", {1, 1, " TABLE"}},
      {"diff", {3, 3, " TABLE FROM TO"}},
      {"discover", {1, 1, " LOAD"}},
      {"reconcile", {1, 2, " LOAD [ENTITY]"}},
      {"reset", {1, 2, " LOAD [ENTITY]"}},
      {"accept", {2, 2, " LOAD ENTITY --reason TEXT"}},
      {"restore", {1, 1, " TABLE --to SNAPSHOT_OR_TIME --reason TEXT"}},
      {"erase", {1, 1, " TABLE --column COLUMN --reason TEXT < VALUES"}},
      {"drop", {1, 1, " TABLE --reason TEXT"}},
      {"check", {0, 0, ""}}};
  return all;
}

// The actions that need the loader and the control database.
std::map<std::string, LoaderTask::Action> loader_actions() {
  using Action = LoaderTask::Action;
  return {{"check", Action::check},
          {"diff", Action::diff},
          {"reconcile", Action::reconcile},
          {"sql", Action::sql}};
}

class LakeCommand final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {
        "lake", "Query and manage the lake",
        "  freshet lake sql \"from staging_registry.students\"   one read-only query; - reads it from "
        "standard input\n"
        "  freshet lake sql \"...\" --as-of 2027-01-05T04:00   the same, of the lake as it was then\n"
        "  freshet lake sql \"...\" --format parquet --output students.parquet   the result as a file; or "
        "csv\n"
        "  freshet lake attach                                how any DuckDB, dbt or dlt opens the lake\n"
        "  freshet lake tables                                owners, rows and age\n"
        "  freshet lake history students                      its landings and their snapshots\n"
        "  freshet lake diff students 4 7                     its rows that differ between two snapshots\n"
        "  freshet lake lineage sat_student --format mermaid  where a table comes from\n"
        "  freshet lake discover Academic_Registry            a draft of entities:, from the source\n"
        "  freshet lake reconcile Academic_Registry           source against lake; exits 1 if they differ\n"
        "  freshet lake reset Academic_Registry students      the next run reads everything\n"
        "  freshet lake accept Academic_Registry students --reason \"...\"   let a blocked landing through "
        "once\n"
        "  freshet lake restore students --to 7 --reason \"...\"   undo the landings after a snapshot\n"
        "  freshet lake erase students --column id --reason \"...\" < ids.txt   remove people for good\n"
        "  freshet lake drop old_students --reason \"...\"   remove a table that no load writes any more\n"
        "  freshet lake check                                 are all files there, and is the vault "
        "consistent?"};
  }

  void declare(Flags& flags) override {
    std::vector<std::string> actions;
    for (const auto& [name, usage] : usages()) actions.push_back(name);
    flags.choice("ACTION", action_, actions, "See the examples");
    flags.other_arguments("ARG", arguments_, "A query, a table or a load");
    flags.option("--reason", "TEXT", reason_,
                 "For reset, accept, restore, erase and drop: why, for `freshet history`");
    flags.flag("--dry-run", dry_run_, "For reset, restore, erase and drop: only say what it would do");
    flags.option("--to", "SNAPSHOT", to_, "For restore: a snapshot or a time");
    flags.option("--column", "COLUMN", column_, "For erase: the column that has the values");
    flags.option("--as-of", "TIME", as_of_, "For sql: a time or a snapshot, as of which the lake is read");
    flags.choice("--format", format_, {"text", "mermaid", "json", "csv", "parquet"},
                 "mermaid is for lineage. csv and parquet are for sql");
    flags.option("--output", "FILE", output_, "For sql with --format csv or parquet: the file to write");
    flags.flag("--write", write_, "For attach: use the role that may write its own schemas");
    flags.json(json_);
  }

  ExitCode run(const HostSettings& host) override {
    const ActionUsage usage = usages().at(action_);
    if (arguments_.size() < usage.least || arguments_.size() > usage.most)
      throw std::invalid_argument{fmt::format("usage: freshet lake {}{}", action_, usage.arguments)};
    refuse_flags_of_other_actions();
    refuse_wrong_formats();
    json_ = json_ || format_ == "json";
    std::optional<OutputFile> output;
    if (!output_.empty()) output.emplace(output_);
    const DatabaseAddress address = host.address_as_service_user();
    if (action_ == "discover") exec_loader(discover_job(host, address));

    std::optional<ControlSession> session{std::in_place, address};
    if ((action_ == "reconcile" || action_ == "accept") && is_selector(arguments_[0]))
      arguments_[0] = session->select_one(arguments_[0]).text();
    if (action_ != "accept") require_existing_lake(*session);  // An output can be blocked too.
    if (action_ == "restore")
      return restore_table_command(host, session, {arguments_[0], reason_, dry_run_}, to_);
    if (action_ == "erase")
      return erase_values_command(host, session, {arguments_[0], reason_, dry_run_}, column_);
    if (action_ == "drop") return drop_lake_table_command(host, session, {arguments_[0], reason_, dry_run_});
    if (output) return output->fill_from_loader(export_job(*session));
    if (is_export()) exec_loader(export_job(*session));
    run_in_session(host, *session);
    return ExitCode::ok;
  }

 private:
  void refuse_flags_of_other_actions() const {
    if (!as_of_.empty() && action_ != "sql") throw std::invalid_argument{"--as-of is only for lake sql"};
    if (dry_run_ && action_ != "reset" && action_ != "restore" && action_ != "erase" && action_ != "drop")
      throw std::invalid_argument{"--dry-run is only for lake reset, restore, erase and drop"};
    if (write_ && action_ != "attach") throw std::invalid_argument{"--write is only for lake attach"};
    if (!to_.empty() && action_ != "restore") throw std::invalid_argument{"--to is only for lake restore"};
    if (!column_.empty() && action_ != "erase")
      throw std::invalid_argument{"--column is only for lake erase"};
  }

  [[nodiscard]] bool is_export() const { return format_ == "csv" || format_ == "parquet"; }

  void refuse_wrong_formats() const {
    if (format_ == "mermaid" && action_ != "lineage")
      throw std::invalid_argument{"only lake lineage draws Mermaid"};
    if (is_export() && action_ != "sql") throw std::invalid_argument{"only lake sql writes " + format_};
    if (is_export() && json_)
      throw std::invalid_argument{"give --json or --format " + format_ + ", not both"};
    if (!output_.empty() && !is_export())
      throw std::invalid_argument{"--output is only for lake sql with --format csv or parquet"};
    if (format_ == "parquet" && output_.empty())
      throw std::invalid_argument{"Parquet is not text, so --format parquet needs --output FILE"};
  }

  void run_in_session(const HostSettings& host, ControlSession& session) const {
    if (action_ == "attach") {
      print_attach_statements(session, write_);
    } else if (action_ == "tables") {
      print_tables(host, session, json_);
    } else if (action_ == "history") {
      print_table_history(session, arguments_[0], json_);
    } else if (action_ == "lineage") {
      print_lineage(session, arguments_[0], json_ ? "json" : format_);
    } else if (action_ == "reset") {
      OperatorAction action = session.action(arguments_[0], reason_);
      if (arguments_.size() > 1) action.detail = arguments_[1];
      reset_load_command(host, session, action, dry_run_);
    } else if (action_ == "accept") {
      accept_blocked_landing_command(session, arguments_[0], arguments_[1], reason_);
    } else {
      Job job = action_ == "reconcile" ? reconcile_job(host, session) : query_job(session);
      job.loader().action = loader_actions().at(action_);
      job.loader().json = json_;
      exec_loader(job);
    }
  }

  // It needs no database, unless that has to say where the config is.
  [[nodiscard]] Job discover_job(const HostSettings& host, const DatabaseAddress& address) const {
    std::optional<ControlSession> session;
    if (host.config.empty() && !fs::is_directory("config")) session.emplace(address);
    const ConfigFiles files = read_config_from_flag_or_default(host, session ? &*session : nullptr);
    const LoadName load{arguments_[0]};
    const ConfigFile& file = find_load_file(files, load);
    DiagnosticCollector report{file.name};
    const auto connection = read_connection_of_load_file(file, report);
    if (!connection) throw_invalid_load_file(files, report);
    Job job = make_loader_job(address, {.action = LoaderTask::Action::discover, .load_file = file.text},
                              &*connection);
    job.config_folder = files.folder;
    job.load = LoadName{arguments_[0]};
    return job;
  }

  [[nodiscard]] Job reconcile_job(const HostSettings& host, ControlSession& session) const {
    const ConfigFiles files = read_config_from_flag_or_default(host, &session);
    const Load load = read_load_for_manual_run(files, compile_config_or_throw(files).config.value(),
                                               LoadName{arguments_[0]});
    if (load.lake_load() == nullptr) throw std::invalid_argument{arguments_[0] + " has no entities"};
    Job job = make_job(load, session.address(), files.folder);
    job.loader().arguments.assign(arguments_.begin() + 1, arguments_.end());
    require_known_entities(load, job.loader().arguments);
    return job;
  }

  [[nodiscard]] Job query_job(ControlSession& session) const {
    std::vector<std::string> arguments = arguments_;
    if (action_ == "diff") {
      const CatalogTable table = find_table(session, arguments_[0]);
      arguments = {table.schema, table.name, arguments_[1], arguments_[2]};
    } else if (action_ == "sql" && arguments[0] == "-") {
      arguments[0] = read_up_to(duplicate_descriptor(0), limits::load_file_bytes + 1);
      if (arguments[0].size() > limits::load_file_bytes)
        throw std::invalid_argument{"the query is over the limit of 1 MiB"};
    }
    if (!as_of_.empty()) arguments.push_back(as_of_);
    return make_loader_job(session.address(), {.arguments = arguments, .zone = session.zone().name()},
                           nullptr);
  }

  [[nodiscard]] Job export_job(ControlSession& session) const {
    Job job = query_job(session);
    job.loader().action = LoaderTask::Action::export_query;
    job.loader().arguments.insert(job.loader().arguments.begin(), format_);
    return job;
  }

  std::string action_;
  std::vector<std::string> arguments_;
  std::string reason_;
  std::string as_of_;
  std::string to_;
  std::string column_;
  std::string output_;
  std::string format_ = "text";
  bool dry_run_ = false;
  bool write_ = false;
  bool json_ = false;
};

}  // namespace

CommandPtr lake_command() { return std::make_unique<LakeCommand>(); }

}  // namespace freshet::cli
