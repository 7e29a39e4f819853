#include "review/effects.h"

#include "support/config.h"

namespace freshet {
namespace {

struct ShopFiles {
  std::string entities;
  std::string second = "command: ls";
};

Config shop_config(const ShopFiles& files) {
  return valid(with_loads({daily("Shop", "01:00"), "source: Second, after: A_Shop"}),
               {{"A_Shop", "connection: {type: postgres, dsn: host=db}\nentities: [" + files.entities + "]"},
                {"A_Second", files.second}});
}

// "exposes_column by entities.t.columns.a.exclude: the column ..."
Lines effects_between(const ShopFiles& old_files, const ShopFiles& new_files,
                      const ScriptsBeforeAndAfter& scripts = {}) {
  const Config before = shop_config(old_files);
  const Config after = shop_config(new_files);
  std::vector<ConfigDifference> differences = compare_configs(before, after);
  attach_effects_to_differences(find_config_change_effects(before, after, scripts), differences);
  Lines lines;
  for (const ConfigDifference& difference : differences) {
    for (const Effect& effect : difference.effects)
      lines.push_back(to_string(effect.kind) + " by " + difference.setting + ": " + effect.text);
  }
  return lines;
}

std::string only_effect(const ShopFiles& before, const ShopFiles& after) {
  const Lines lines = effects_between(before, after);
  REQUIRE(lines.size() == 1);
  return lines.front();
}

std::string t_with(const std::string& columns) { return "{name: t, columns: {" + columns + "}}"; }

std::string merged_t_with(const std::string& keys) {
  return "{name: t, extract: incremental, cursor: at, deletes: never, " + keys + "}";
}

TEST_CASE("a column is exposed when more of its values can be read than before") {
  CHECK(
      only_effect({t_with("a: {exclude: true, description: x}")}, {"{name: t}"}) ==
      "exposes_column by entities.t.columns.a.exclude: the column a of staging_shop.t was excluded, and will "
      "land with its real values");
  CHECK_SAYS(only_effect({t_with("a: {mask: {keep_last: 2}}")}, {t_with("a: {mask: {keep_last: 4}}")}),
             "had the mask keep_last 2, and will land with the mask keep_last 4");
  CHECK(effects_between({t_with("a: {mask: {keep_last: 2}}")}, {t_with("a: {mask: hash}")}).empty());
  CHECK(effects_between({t_with("a: {exclude: true}")}, {t_with("b: {from: a, exclude: true}")}).empty());
}

TEST_CASE("a second entity on the same rows exposes what the first withholds") {
  const std::string first = t_with("a: {mask: hash}");
  CHECK_SAYS(only_effect({first}, {first + ", {name: copy, table: t}"}),
             "exposes_column by entities.copy: the column a of staging_shop.copy had the mask hash");
}

TEST_CASE("a full read that depends on the source's columns says so") {
  CHECK(only_effect({merged_t_with("primary_key: a")},
                    {merged_t_with("primary_key: b, lookback_minutes: 5")}) ==
        "full_read by entities.t.primary_key: the next run reads every row of t again");
  CHECK_SAYS(only_effect({merged_t_with("primary_key: a")},
                         {merged_t_with("primary_key: a, columns: {b: {type: BIGINT}}")}),
             "again, if this changes the name or the type of a column");
  CHECK(effects_between({"{name: t, primary_key: a}"}, {"{name: t, primary_key: b}"}).empty());
}

TEST_CASE("a column that goes away is named with the satellites, checks and scripts that use it") {
  const std::string other =
      ", {name: u, checks: [{name: known, sql: select 1 from t where a = 1}, {sql: from t where ab}]}";
  const std::string vault =
      "vault: {hubs: {h: {key: id, from: A_Shop.t}}, satellites: {all: {parent: h, from: A_Shop.t}, some: "
      "{parent: h, from: A_Shop.t, columns: b}}}";
  CHECK_SAYS(
      only_effect({"{name: t}" + other, vault}, {t_with("a: {exclude: true}") + other, vault}),
      "a of staging_shop.t is dropped; it is used by raw_vault.sat_all, the check `known` of staging_shop.u");
  const std::map<std::string, std::string> scripts{{"mart.sql", "select a from staging_shop.t"}};
  const std::string command = "command: duckdb < ./mart.sql";
  CHECK_SAYS(
      effects_between({"{name: t}", command}, {t_with("b: {from: a}"), command}, {scripts, scripts}).at(0),
      "is renamed to b; it is used by mart.sql of A_Second");
  CHECK(effects_between({"{name: t}"}, {t_with("a: {from: [a, new_a]}")}).empty());
}

TEST_CASE("a vault's refusal belongs to the change that causes it, also in another load") {
  const std::string vault =
      "vault: {hubs: {h: {key: id, from: A_Shop.t}}, satellites: {h: {parent: h, from: A_Shop.t}}}";
  const Lines lines = effects_between({"{name: t}", vault}, {"{name: t, into: other}", vault});
  REQUIRE(lines.size() == 3);
  CHECK_SAYS(lines[0], "vault_refuses by entities.t.into: the vault refuses raw_vault.sat_h");
  CHECK_SAYS(lines[1], "moves_table by entities.t.into: t lands in other.t");
  CHECK_SAYS(lines[2], "orphans_table by entities.t.into: no load writes staging_shop.t");
}

TEST_CASE("a new dependent key, another kind of satellite and another list of a pit are refused") {
  const auto vault = [](const std::string& link, const std::string& satellite, const std::string& listed) {
    return ShopFiles{"{name: t}",
                     "vault: {hubs: {h: {key: id, from: A_Shop.t}}, links: {l: {from: A_Shop.t, hubs: {h: a, "
                     "g: {hub: h, key: b}}, " +
                         link + "}}, satellites: {s: {parent: h, from: A_Shop.t, track_deletes: true, " +
                         satellite + "}}, pits: {p: {parent: h, satellites: [" + listed + "]}}}"};
  };
  const ShopFiles before = vault("", "", "s, s_status");
  CHECK_SAYS(only_effect(before, vault("dependent_keys: n", "", "s, s_status")),
             "vault_refuses by vault.link_l.dependent_keys");
  CHECK_SAYS(only_effect(before, vault("", "multi_active: n", "s, s_status")),
             "vault_refuses by vault.sat_s.multi_active");
  CHECK_SAYS(only_effect(before, vault("", "", "s")), "vault_refuses by vault.pit_p.satellites");
  CHECK(effects_between(before, vault("", "", "s_status, s")).empty());
}

TEST_CASE("a load that is renamed keeps its tables and its watermarks") {
  const std::string file =
      "connection: {type: postgres, dsn: host=db}\nentities: [" + merged_t_with("primary_key: a") + "]";
  const Config before = valid(with_loads({daily("Old", "01:00")}), {{"A_Old", file}});
  CHECK(find_config_change_effects(
            before, valid(with_loads({daily("New", "01:00", "renamed_from: A_Old")}), {{"A_New", file}}), {})
            .empty());
  CHECK(find_config_change_effects(before, valid(with_loads({daily("New", "01:00")}), {{"A_New", file}}), {})
            .size() == 3);
}

}  // namespace
}  // namespace freshet
