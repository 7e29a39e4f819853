#include "config/parse/dbt_keys.h"

#include "config/parse/command_keys.h"
#include "text/strings.h"

namespace freshet {
namespace {

constexpr std::size_t max_dbt_selectors = 1'000;

void check_dbt_keys(Mapping& keys, DbtLoad& dbt) {
  for (const char* name : {"project", "select", "program", "target", "profiles_dir"}) {
    const auto value = keys.given(name);
    for (const Value& entry : value && !value->is_mapping() ? value->one_or_list() : std::vector<Value>{}) {
      const auto text =
          entry.is_list() || entry.is_mapping() || entry.is_null() ? std::nullopt : entry.text("");
      if (!text) continue;
      if (trim(*text).empty()) {
        entry.error(std::string{name} + " is empty", "give it a value, or remove the key");
      } else if (has_secret_reference(*text)) {
        entry.error(std::string{name} + " cannot refer to a variable or a secret",
                    "put that under env:, and read it in the project with env_var()");
      } else if (trim(*text).starts_with('-') || text->find(" --") != std::string::npos) {
        entry.error(std::string{name} + " cannot hold a flag of dbt",
                    "give the flag as its variable under env:, such as DBT_FULL_REFRESH: true");
      }
    }
  }
  if (const auto schema = keys.given("schema"); schema && !dbt.profiles_dir.empty())
    schema->error_at_key("schema is only for the profile that freshet writes",
                         "remove it, and set the schema in your own profile");
}

const KeyTable<DbtLoad>& keys_under_dbt() {
  static const KeyTable<DbtLoad> keys{
      {key("project", &DbtLoad::project, types::text("dbt/finance"),
           "The folder that has `dbt_project.yml`, relative to the config folder")
           .required("dbt/finance"),
       key("select", &DbtLoad::select, types::texts("\"tag:daily\"", max_dbt_selectors),
           "What dbt builds, as for its flag `--select`")
           .by_default("the whole project"),
       key("command", &DbtLoad::command, types::choice({"build", "run", "seed", "snapshot", "test"}),
           "The command of dbt"),
       key("program", &DbtLoad::program, types::text("/opt/dbt/bin/dbt"),
           "The dbt to run: a name on `PATH`, or a path from the config folder"),
       key("profiles_dir", &DbtLoad::profiles_dir, types::text("dbt/finance"),
           "The folder that has your own `profiles.yml`, relative to the config folder")
           .by_default("a profile that attaches the lake"),
       key("target", &DbtLoad::target, types::text("prod"), "The target in the profile")
           .by_default("the profile's own"),
       key("schema", &DbtLoad::schema, types::name(),
           "The schema of the lake for the models, in the profile that freshet writes")},
      check_dbt_keys};
  return keys;
}

}  // namespace

const KeyTable<DbtLoad>& key_table_for(const DbtLoad& /*kind*/) {
  static const KeyTable<DbtLoad> keys{{
      section("dbt", keys_under_dbt(),
              "A dbt project to build. Each of its models becomes a table in the catalog"),
      environment_key<DbtLoad>(),
  }};
  return keys;
}

}  // namespace freshet
