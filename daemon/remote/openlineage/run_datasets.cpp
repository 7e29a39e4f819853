#include "remote/openlineage/run_datasets.h"

#include <algorithm>

#include "config/model/declared_table.h"
#include "control/table_ages.h"
#include "lake/lineage.h"
#include "text/strings.h"

namespace freshet::remote {
namespace {

// A table under the name that freshet's catalog has for it.
struct TableOfLoad {
  LoadName load;
  std::string table;
};

class RunDatasetFinder {
 public:
  RunDatasetFinder(Database& database, const Config& config, const DatasetNamer& namer,
                   const QueuedRunEvent& event, const RunWithLandings& run)
      : database_{database},
        config_{config},
        namer_{namer},
        event_{event},
        run_{run},
        load_{config.find(run.run.load)} {}

  RunDatasets find() {
    const std::vector<std::string> tables = tables_of_run();
    std::vector<std::string> names = tables;
    std::map<std::string, std::vector<TableOfLoad>> sources;
    for (const std::string& table : tables) {
      sources[table] = tables_read_for(table);
      for (const TableOfLoad& source : sources[table]) names.push_back(source.table);
    }
    const bool knows_sources =
        names.size() > tables.size() || (load_ != nullptr && load_->dbt() != nullptr && !tables.empty());
    const std::vector<TableOfLoad> upstream = knows_sources ? std::vector<TableOfLoad>{} : upstream_tables();
    for (const TableOfLoad& source : upstream) names.push_back(source.table);
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    lake_ = describe_lake_tables(database_, names);
    add_dbt_model_descriptions(database_, names, lake_);
    if (has_ended()) checks_ = list_check_results_of_runs(database_, {run_.run.id});

    for (const std::string& table : tables) add_table(table, sources[table]);
    for (const TableOfLoad& source : upstream) add(found_.inputs, source);
    std::erase_if(found_.inputs, [this](const auto& input) { return found_.outputs.contains(input.first); });
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool has_ended() const { return event_.status != RunStatus::running; }

  // These two functions decide what a run has written, and what each table is made from.
  [[nodiscard]] std::vector<std::string> tables_of_run() const {
    std::set<std::string> tables;
    for (const auto& [table, rows] : event_.written) tables.insert(table);
    if (load_ == nullptr) return {tables.begin(), tables.end()};
    if (load_->dbt() != nullptr && !has_ended()) {
      for (const TableDataAge& model : list_table_ages(database_, load_->name)) tables.insert(model.table);
    }
    for (const std::string& table : load_->declared_tables()) {
      const bool is_in_run = has_ended() ? landing_of(table) != nullptr : !event_.is_partial;
      if (is_in_run || !load_->uses_the_lake()) tables.insert(table);
    }
    return {tables.begin(), tables.end()};
  }

  std::vector<TableOfLoad> tables_read_for(const std::string& table) {
    if (load_ == nullptr || (load_->vault() == nullptr && load_->dbt() == nullptr)) return {};
    if (!lineage_) lineage_ = read_lineage(database_);
    std::vector<TableOfLoad> sources;
    if (const auto fed = lineage_->find(lower_case(table)); fed != lineage_->end()) {
      for (const std::string& key : fed->second.sources) {
        const auto source = lineage_->find(key);
        sources.push_back(source != lineage_->end() ? TableOfLoad{source->second.load, source->second.table}
                                                    : find_output(key));
      }
    }
    return sources;
  }

  // For a source of a dbt model that is no table of the lake. If no load writes it, it counts as the dbt
  // load's own.
  TableOfLoad find_output(const std::string& key) {
    if (!ages_) ages_ = list_table_ages(database_);
    const auto found =
        std::ranges::find(*ages_, key, [](const TableDataAge& age) { return lower_case(age.table); });
    return found != ages_->end() ? TableOfLoad{found->load, found->table} : TableOfLoad{load_->name, key};
  }

  // freshet cannot see what a command reads, so it counts every table of the load's data upstreams.
  [[nodiscard]] std::vector<TableOfLoad> upstream_tables() const {
    std::vector<TableOfLoad> tables;
    if (load_ == nullptr || load_->uses_the_lake()) return tables;
    for (const LoadName& upstream : load_->data_upstreams) {
      for (const TableDataAge& age : list_table_ages(database_, upstream))
        tables.push_back({upstream, age.table});
    }
    return tables;
  }

  [[nodiscard]] const LandingHistoryEntry* landing_of(const std::string& table) const {
    if (!has_ended() || load_ == nullptr || !load_->uses_the_lake()) return nullptr;
    const Entity* entity = find_declared_table(*load_, table);
    const std::string name = entity != nullptr ? entity->name : table.substr(table.find('.') + 1);
    const auto found = std::ranges::find(run_.landings, name, &LandingHistoryEntry::entity);
    return found == run_.landings.end() ? nullptr : &*found;
  }

  // Returns the dataset's name.
  DatasetName add(std::map<DatasetName, Dataset>& datasets, const TableOfLoad& table) const {
    const Load* load = config_.find(table.load);
    const Entity* declared = load != nullptr ? find_declared_table(*load, table.table) : nullptr;
    const bool is_declared_output = declared != nullptr && load->lake_load() == nullptr;
    const auto described = lake_.find(lower_case(table.table));

    DatasetName name = namer_.of_load(table.load, table.table);
    Dataset dataset;
    if (load != nullptr) dataset.comment = {load->description, load->owner, load->tags};
    if (is_declared_output) {
      name = namer_.on_connection(table.load, load->outputs->connection, *declared);
      if (!declared->description.empty()) dataset.comment.description = declared->description;
      dataset.comment.add_tags(declared->tags);
    } else if (described != lake_.end()) {
      if (described->second.is_in_lake) name = namer_.in_lake(described->second.full_name());
      dataset = {.comment = described->second.comment, .columns = described->second.columns};
      if (load != nullptr && load->dbt() != nullptr) dataset.comment.owner = load->owner;
    } else if (load != nullptr && load->uses_the_lake()) {
      name = namer_.in_lake(table.table);
    }
    datasets.try_emplace(name, std::move(dataset));
    return name;
  }

  void add_table(const std::string& table, const std::vector<TableOfLoad>& sources) {
    const bool only_measures =
        load_ != nullptr && load_->work && std::holds_alternative<MeasureOnlyLoad>(*load_->work);
    std::map<DatasetName, Dataset>& side = only_measures ? found_.inputs : found_.outputs;
    Dataset& dataset = side.at(add(side, {run_.run.load, table}));
    for (const StoredCheckResult& result : checks_) {
      if (result.table == table) dataset.checks.push_back(result);
    }
    if (only_measures) return;

    if (const auto reported = event_.written.find(table); reported != event_.written.end())
      dataset.rows = reported->second;
    const LandingHistoryEntry* landing = landing_of(table);
    if (landing != nullptr && landing->restored_snapshot) return;  // A restore reads no source.
    const bool has_landed = landing != nullptr && landing->status == "landed";
    if (has_landed) {
      dataset.rows = landing->rows.inserted + landing->rows.updated;
      dataset.snapshot = landing->snapshot;
    }
    for (const TableOfLoad& source : sources) dataset.sources.insert(add(found_.inputs, source));

    if (load_ == nullptr || load_->lake_load() == nullptr) return;
    const Entity* entity = find_declared_table(*load_, table);
    if (entity == nullptr) return;
    const DatasetName source = namer_.on_connection(load_->name, load_->lake_load()->connection, *entity);
    dataset.sources.insert(source);
    std::optional<std::int64_t>& rows_read = found_.inputs[source].rows;
    if (has_landed) rows_read = rows_read.value_or(0) + landing->rows.read;
  }

  Database& database_;
  const Config& config_;
  const DatasetNamer& namer_;
  const QueuedRunEvent& event_;
  const RunWithLandings& run_;
  const Load* load_;  // Null if the config does not have it.
  std::optional<Lineage> lineage_;
  std::optional<std::vector<TableDataAge>> ages_;
  TableDescriptions lake_;
  CheckResults checks_;
  RunDatasets found_;
};

}  // namespace

RunDatasets find_run_datasets(Database& database, const Config& config, const DatasetNamer& namer,
                              const QueuedRunEvent& event, const RunWithLandings& run) {
  return RunDatasetFinder{database, config, namer, event, run}.find();
}

}  // namespace freshet::remote
