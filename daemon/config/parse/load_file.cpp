#include "config/parse/load_file.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "config/model/placeholders.h"
#include "config/parse/command_keys.h"
#include "config/parse/condition_keys.h"
#include "config/parse/dbt_keys.h"
#include "config/parse/enabled_keys.h"
#include "config/parse/http_keys.h"
#include "config/parse/lake_load_keys.h"
#include "config/parse/maintenance_keys.h"
#include "config/parse/misplaced_keys.h"
#include "config/parse/output_keys.h"
#include "config/parse/vault_keys.h"
#include "text/strings.h"

namespace freshet {
namespace {

// For a kind of load whose table reads all its keys.
template <typename Kind>
void read_load_kind_keys(Mapping& keys, const Load& /*load*/, Kind& work) {
  key_table_for(work).read(keys, work);
}

// One alternative of LoadKind, as a load file writes it.
struct LoadKindDescription {
  std::vector<std::string> main_keys;  // A file that has any of these is of this kind.
  std::vector<KeyDescription> keys;
  LoadKind (*read)(Mapping& keys, const ConfigFile& file, const Load& load);
};

template <typename Kind>
LoadKindDescription load_kind(std::vector<std::string> main_keys) {
  const auto read = [](Mapping& keys, [[maybe_unused]] const ConfigFile& file, const Load& load) -> LoadKind {
    Kind work;
    read_load_kind_keys(keys, load, work);
    if constexpr (requires { work.file_text; }) work.file_text = file.text;
    return work;
  };
  return {std::move(main_keys), key_table_for(Kind{}).descriptions(), read};
}

// The first kind that matches is taken. A file that matches none is a command that lacks its `command:`.
const auto& load_kinds() {
  static const std::array kinds{load_kind<Vault>({"vault"}),
                                load_kind<LakeLoad>({"connection", "entities"}),
                                load_kind<LakeMaintenanceLoad>({"maintenance"}),
                                load_kind<HttpLoad>({"http"}),
                                load_kind<DbtLoad>({"dbt"}),
                                load_kind<Command>({"command"}),
                                load_kind<MeasureOnlyLoad>({"outputs"})};
  static_assert(std::tuple_size_v<decltype(kinds)> == std::variant_size_v<LoadKind>);
  return kinds;
}

const LoadKindDescription& find_load_kind(Mapping& keys) {
  for (const LoadKindDescription& kind : load_kinds()) {
    if (std::ranges::any_of(kind.main_keys,
                            [&keys](const std::string& name) { return keys.get(name).has_value(); }))
      return kind;
  }
  return *std::ranges::find(load_kinds(), std::vector<std::string>{"command"},
                            &LoadKindDescription::main_keys);
}

void refuse_keys_of_other_kinds(Mapping& keys, const LoadKindDescription& own) {
  for (const LoadKindDescription& other : load_kinds()) {
    for (const KeyDescription& other_key : other.keys) {
      if (keys.get(other_key.name) &&
          std::ranges::count(own.keys, other_key.name, &KeyDescription::name) == 0)
        keys.refuse(other_key.name, "cannot be used together with " + join(own.main_keys, " and "),
                    "a load does one thing: give the other a load of its own, with after:");
    }
  }
}

const KeyTable<Load>& keys_of_any_load_file() {
  static const KeyTable<Load> keys{{
      key("owner", &Load::owner, types::sentence(),
          "The person or team to whom the load's alerts are routed"),
      key("description", &Load::description, types::sentence(), "What the load does, for people"),
      key("runbook", &Load::runbook, types::link(),
          "A link for the load's alerts. It replaces the `runbook` of the scheduler file"),
      key("tags", &Load::tags, types::tags(), "Labels for the load"),
      wait_for_key_definition(),
      key("writes_to_lake", &Load::writes_to_lake, types::boolean(),
          "Gives a command, or dbt with a profile of your own, the role that may write to the lake"),
  }};
  return keys;
}

// A vault takes its age from the tables that it reads, and not from whatever else it runs after.
void keep_only_sources_as_data_upstreams(Load& load) {
  std::set<LoadName> sources;
  for (const VaultTable& table : load.vault()->tables) {
    for (const VaultSource& source : table.from) sources.insert(source.load);
  }
  load.data_upstreams = load.after;
  std::erase_if(load.data_upstreams, [&sources](const LoadName& name) { return !sources.contains(name); });
}

// The supervisor reads dbt's artifacts, and makes the address of the lake, on its own host.
void check_where_the_work_runs(Mapping& keys, Load& load) {
  const auto writes_to_lake = keys.given("writes_to_lake");
  if (writes_to_lake && load.command() == nullptr && load.dbt() == nullptr)
    return writes_to_lake->error_at_key("writes_to_lake is only for a command or dbt", "remove it");
  if (load.dbt() != nullptr && load.dbt()->profiles_dir.empty()) {
    if (writes_to_lake && !load.writes_to_lake)
      writes_to_lake->error("dbt writes to the lake unless it has a profiles_dir",
                            "remove writes_to_lake, or add profiles_dir");
    load.writes_to_lake = true;
  }
  const auto cause = load.dbt() != nullptr ? keys.given("dbt") : writes_to_lake;
  if (load.kubernetes && cause && (load.dbt() != nullptr || load.writes_to_lake))
    cause->error_at_key(cause->name() + " cannot be used with run_on: kubernetes",
                        "give the load run_on: local in the scheduler file");
}

bool mentions_the_slot(const Load& load) {
  std::vector<std::string> texts;
  if (const auto* command = load.command()) texts = command->arguments;
  if (const HttpLoad* http = load.http()) {
    texts = {http->call->start.url, http->call->body};
    for (const auto& [name, value] : http->call->headers) texts.push_back(value);
  }
  return std::ranges::any_of(
      texts, [](const std::string& text) { return text.find(slot_variable) != std::string::npos; });
}

}  // namespace

void read_load_file(const ConfigFile& file, Load& load, DiagnosticCollector& report) {
  const YamlRef root = parse_yaml(file, report);
  if (!root) return;
  Load completed = load;
  Value{*root, "the load file", root->position, report}.read_mapping([&](Mapping& keys) {
    const LoadKindDescription& kind = find_load_kind(keys);
    completed.work = kind.read(keys, file, load);
    refuse_keys_of_other_kinds(keys, kind);
    read_output_keys(keys, file.text, completed);
    if (completed.vault() != nullptr) keep_only_sources_as_data_upstreams(completed);
    if (!completed.is_catch_up_given && mentions_the_slot(completed)) completed.catch_up = CatchUpPolicy::all;

    EnabledKeysReader enablement;
    enablement.read(keys, completed);
    enablement.apply(completed, file.name);
    keys_of_any_load_file().read(keys, completed);
    check_where_the_work_runs(keys, completed);
    report_misplaced_scheduler_keys(keys);
    keys.ignore(anchor_key_prefix);
  });
  if (!report.failed()) load = std::move(completed);
}

TypeDescription describe_load_file_yaml() {
  TypeDescription type = types::mapping_of({});
  type.ignored_prefix = anchor_key_prefix;
  type.key_that_suffices_alone = "outputs";
  // Backwards, so that the simplest kinds come first.
  for (const auto& kind : std::views::reverse(load_kinds())) {
    if (kind.main_keys.front() != type.key_that_suffices_alone) type.exactly_one_of.push_back(kind.main_keys);
    for (const KeyDescription& kind_key : kind.keys) {
      if (std::ranges::count(type.keys, kind_key.name, &KeyDescription::name) == 0)
        type.keys.emplace_back(kind_key).example.clear();
    }
  }
  type.keys = keys_of_any_load_file().descriptions(
      enabled_flag_key_table().descriptions(outputs_key_table().descriptions(std::move(type.keys))));
  return type;
}

void add_load_file_diff_settings(const Load& load, SettingsByKeyPath& settings) {
  keys_of_any_load_file().add_settings(load, "", settings);
  outputs_key_table().add_settings(load, "", settings);
  if (load.work)
    std::visit([&settings](const auto& work) { key_table_for(work).add_settings(work, "", settings); },
               *load.work);
}

}  // namespace freshet
