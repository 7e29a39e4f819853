#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "cli/command.h"
#include "cli/export/dbt_sources.h"
#include "cli/export/odcs_contract.h"
#include "cli/export/odcs_schema.h"
#include "cli/export/yaml_document.h"
#include "cli/load_lookup.h"
#include "cli/output/diagnostics.h"
#include "config/model/declared_table.h"
#include "control/table_ages.h"
#include "lake/check_results.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::cli {
namespace {

constexpr std::size_t longest_contract_version = 100;

Json contract_tables(Database& database, const Load& load) {
  std::vector<std::string> names = load.declared_tables();
  for (const TableDataAge& age : list_table_ages(database, load.name)) {
    if (age.is_only_reported && !contains_ignoring_case(names, age.table)) names.push_back(age.table);
  }
  TableDescriptions lake = describe_lake_tables(database, names);
  CheckResults dbt_tests;
  if (load.dbt() != nullptr) {
    if (names.empty())
      throw std::runtime_error{load.name.text() + " has not built a model yet; run it first"};
    add_dbt_model_descriptions(database, names, lake);
    dbt_tests = list_current_check_results(database, load.name);
  }
  return json_array(names, [&](const std::string& name) {
    const auto found = lake.find(lower_case(name));
    if (found == lake.end() && load.uses_the_lake())
      spdlog::warn("{} has not landed yet, so the contract has only the columns that the load file names",
                   shorten(name));
    // A declared output is on its own connection, even if the lake has a table of that name.
    const bool is_elsewhere = !load.uses_the_lake() && find_declared_table(load, name) != nullptr;
    Json table = make_odcs_table(load, name, found == lake.end() || is_elsewhere ? nullptr : &found->second);
    for (const StoredCheckResult& test : dbt_tests) {
      if (test.table == name) table["quality"].push_back(odcs_rule_of_dbt_test(test.name));
    }
    return table;
  });
}

class ExportCommand final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"export", "Print a load as a data contract, or the lake's tables as dbt sources",
            "  freshet export odcs Sales_Webshop > Sales_Webshop.odcs.yaml\n"
            "  freshet export dbt-sources > dbt/finance/models/sources.yml"};
  }

  void declare(Flags& flags) override {
    flags.choice("FORMAT", format_, {"odcs", "dbt-sources"},
                 "odcs is the Open Data Contract Standard; dbt-sources is dbt's sources.yml");
    flags.optional_argument("LOAD", load_, "For odcs: Domain_Source");
    flags.option("--contract-version", "VERSION", version_,
                 "For odcs: the contract's version. Default: 1.0.0");
  }

  ExitCode run(const HostSettings& host) override {
    fmt::print("{}", to_yaml_document(format_ == "odcs" ? contract(host) : dbt_sources(host)));
    return ExitCode::ok;
  }

 private:
  [[nodiscard]] Json contract(const HostSettings& host) const {
    if (load_.empty()) throw std::invalid_argument{"which load? Write `freshet export odcs LOAD`"};
    if (version_.size() > longest_contract_version)
      throw std::invalid_argument{
          fmt::format("--contract-version may have at most {} bytes", longest_contract_version)};
    ControlSession session{host.address()};
    const Config config =
        compile_config_or_throw(read_config_from_flag_or_default(host, &session)).config.value();
    const Load& load = config.at(require_exactly_one_load(select_loads_in_config(config, load_), load_));
    return make_odcs_contract(load, version_.empty() ? "1.0.0" : version_,
                              contract_tables(session.database(), load));
  }

  [[nodiscard]] Json dbt_sources(const HostSettings& host) const {
    if (!load_.empty() || !version_.empty())
      throw std::invalid_argument{
          "`freshet export dbt-sources` is for the whole lake, and takes no load and no --contract-version"};
    ControlSession session{host.address()};
    Json sources = make_dbt_sources(describe_lake_tables(session.database()));
    if (sources.at("sources").empty())
      throw std::runtime_error{"no table has landed in the lake yet; run a load that has entities first"};
    return sources;
  }

  std::string format_;
  std::string load_;
  std::string version_;
};

}  // namespace

CommandPtr export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace freshet::cli
