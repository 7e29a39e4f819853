#include "review/diff.h"
#include "support/config.h"

namespace freshet {
namespace {

std::string shop_with(const std::string& entity) {
  return "connection: {type: postgres, dsn: host=db}\nentities: [" + entity + "]";
}

CompiledConfig compile_lake(const std::string& shop, const std::string& second,
                            const std::string& when = "after: A_Shop") {
  return compile_text(with_loads({daily("Shop", "01:00"), "source: Second, " + when}),
                      {{"A_Shop", shop}, {"A_Second", second}});
}

std::string problem_of_entity(const std::string& entity) {
  return only_problem(compile_lake(shop_with(entity), "command: ls"));
}

CompiledConfig compile_vault(const std::string& tables, const std::string& entity = "{name: t}") {
  return compile_lake(shop_with(entity), "vault:\n  hubs: {a: {key: id, from: A_Shop.t}}\n  " + tables);
}

TEST_CASE("an entity that would lose rows or keep deleted rows is refused") {
  CHECK_SAYS(problem_of_entity("{name: t, extract: incremental, cursor: at}"),
             "replace would keep only its newest rows");
  CHECK_SAYS(problem_of_entity("{name: t, extract: incremental, cursor: at, primary_key: id}"),
             "would stay in the lake");
  CHECK_SAYS(problem_of_entity("{name: t, write: merge}"), "has no primary_key");
  CHECK_SAYS(problem_of_entity("{name: t, extract: cdc, query: select 1, write: append}"),
             "only for a table of PostgreSQL");
  CHECK_SAYS(problem_of_entity("{name: t, sheet: x}"), "sheet is only for a connection of type: files");
}

TEST_CASE("two loads that write one table are both set aside") {
  const CompiledConfig compiled = compile_lake(shop_with("{name: hub_a, into: RAW_VAULT}"),
                                               "vault: {hubs: {a: {key: id, from: A_Shop.hub_a}}}");
  CHECK(compiled.bad_loads.size() == 2);
  CHECK_SAYS(compiled.diagnostics.at(0).message, "both A_Second and A_Shop land in");
}

TEST_CASE("a vault's tables come parents first, and a source has its parent's key unless it says") {
  const Vault vault =
      *compile_vault(
           "links: {b: {from: A_Shop.t, hubs: {a: x, other: {hub: a, key: y}}, track_deletes: true}}\n"
           "  satellites: {c: {parent: b, from: {load: A_Shop, entity: t}}, d: {parent: a, from: A_Shop.t, "
           "key: z}}")
           .config.value()
           .at(LoadName{"A_Second"})
           .vault();
  Lines tables;
  for (const VaultTable& table : vault.tables) {
    tables.push_back(table.table_name());
    for (const std::string& column : table.from.at(0).key) tables.back() += " " + column;
  }
  CHECK(tables == Lines{"hub_a id", "link_b x y", "sat_b_status x y", "sat_c x y", "sat_d z"});
}

TEST_CASE("what a vault refers to must exist") {
  const auto satellite = [](const std::string& keys, const std::string& entity = "{name: t}") {
    return only_problem(compile_vault("satellites: {s: {" + keys + "}}", entity));
  };
  CHECK_SAYS(satellite("parent: a, from: A_Shp.t"),
             "A_Second.yml:3:37: error: the scheduler file has no load 'A_Shp' = did you mean A_Shop?");
  CHECK_SAYS(satellite("parent: a, from: A_Shop.u"), "A_Shop lands no entity 'u'");
  CHECK_SAYS(satellite("parent: a, from: t"), "write Domain_Source.entity");
  CHECK_SAYS(satellite("parent: b, from: A_Shop.t"), "the vault has no hub or link 'b'");
  CHECK_SAYS(satellite("parent: a, from: A_Shop.t, key: [x, y]"), "this names 2 columns, and the key has 1");
  CHECK_SAYS(satellite("parent: a, from: [A_Shop.t, A_Shop.t]"), "a satellite has one source");
  CHECK_SAYS(
      satellite("parent: a, from: A_Shop.t, columns: ssn", "{name: t, columns: {ssn: {exclude: true}}}"),
      "which A_Shop.t excludes");
  CHECK_SAYS(
      satellite("parent: a, from: A_Shop.t, track_deletes: true", "{name: t, write: append, cursor: at}"),
      "warning: sat_s_status tracks deletes");
  CHECK_SAYS(only_problem(compile_vault("links: {b: {from: A_Shop.t, hubs: {a: x}}}")),
             "a link joins from 2");
  CHECK_SAYS(only_problem(compile_vault("links: {b: {from: A_Shop.t, hubs: {a: x, mentor: y}}}")),
             "for a role, write {hub: NAME");
  CHECK_SAYS(only_problem(compile_vault(
                 "satellites: {s: {parent: a, from: A_Shop.t}, s_current: {parent: a, from: A_Shop.t}}")),
             "would have sat_s_current twice");
  CHECK_SAYS(only_problem(compile_lake(shop_with("{name: t}"), "vault: {hubs: {a: {key: id}}}")),
             "nothing feeds the hub 'a'");
}

std::string with_link(const std::string& link_keys, const std::string& satellite_keys) {
  return "links: {b: {from: A_Shop.t, hubs: {a: x, other: {hub: a, key: y}}, " + link_keys +
         "}}\n  satellites: {s: {parent: b, from: A_Shop.t, " + satellite_keys + "}}";
}

TEST_CASE("a link's satellite is warned of if the source can repeat the link's key") {
  const std::string lines = "{name: t, primary_key: [x, line_no]}";
  const std::string warning = only_problem(compile_vault(with_link("", ""), lines));
  CHECK_SAYS(warning, "warning: the primary key of A_Shop.t has line_no, which link_b lacks");
  CHECK_SAYS(warning, "`dependent_keys: [line_no]`");
  CHECK(compile_vault(with_link("dependent_keys: [Line_No]", ""), lines).diagnostics.empty());
  CHECK(compile_vault(with_link("", "multi_active: line_no"), lines).diagnostics.empty());
  CHECK(compile_vault(with_link("", "effectivity: {driving_key: a}"), lines).diagnostics.empty());
  CHECK(compile_vault(with_link("", ""), "{name: t, primary_key: x}").diagnostics.empty());
}

TEST_CASE("dependent keys, multi-active and effectivity satellites refuse what cannot work") {
  const auto problem = [](const std::string& link_keys, const std::string& satellite_keys) {
    return only_problem(compile_vault(with_link(link_keys, satellite_keys)));
  };
  CHECK_SAYS(problem("dependent_keys: y", ""), "'y' is part of the key already");
  CHECK_SAYS(problem("key_type: bigint", ""), "key_type is only for its dependent_keys");
  CHECK_SAYS(problem("", "multi_active: x"), "'x' is part of the key already");
  CHECK_SAYS(problem("", "effectivity: {driving_key: c}"), "the link 'b' has no hub 'c'");
  CHECK_SAYS(problem("", "effectivity: {driving_key: [a, other]}"), "the link's whole key");
  CHECK_SAYS(problem("", "effectivity: {driving_key: a}, columns: v"), "has no columns");
  CHECK_SAYS(problem("", "effectivity: {}"), "driving_key");
  CHECK_SAYS(only_problem(compile_vault(
                 "satellites: {s: {parent: a, from: A_Shop.t, effectivity: {driving_key: a}}}")),
             "effectivity is for a link");
}

TEST_CASE("a pit lists satellites of its parent, and a bridge lists links that meet") {
  const auto pit = [](const std::string& keys) {
    return only_problem(
        compile_vault(with_link("", "track_deletes: true") + "\n  pits: {p: {" + keys + "}}"));
  };
  CHECK_SAYS(pit("parent: b, satellites: [s, s_statos]"), "did you mean s_status?");
  CHECK_SAYS(pit("parent: b, satellites: [s, s]"), "'s' is listed twice");
  CHECK_SAYS(pit("parent: b, satellites: []"), "names no satellite");
  CHECK_SAYS(pit("parent: a, satellites: s"), "sat_s describes 'b', and not 'a'");
  CHECK_SAYS(
      only_problem(compile_vault("satellites: {s: {parent: a, from: A_Shop.t}, s_with_ghost: {parent: a, "
                                 "from: A_Shop.t}}\n  pits: {p: {parent: a, satellites: s}}")),
      "would have sat_s_with_ghost twice");
  const auto bridge = [](const std::string& entry) {
    return only_problem(
        compile_vault("links: {b: {from: A_Shop.t, hubs: {a: x, p: {hub: a, key: y}}}, c: {from: A_Shop.t, "
                      "hubs: {a: x, q: {hub: a, key: y}}}, "
                      "d: {from: A_Shop.t, hubs: {q: {hub: a, key: x}, r: {hub: a, key: y}}}}\n  bridges: {" +
                      entry + "}"));
  };
  CHECK_SAYS(bridge("z: {links: b}"), "a bridge joins from 2 to 16 links");
  CHECK_SAYS(bridge("z: {links: [b, a]}"), "the vault has no link 'a'");
  CHECK_SAYS(bridge("z: {links: [b, d, c]}"), "the link 'd' shares no hub with the links before it");
  CHECK_SAYS(bridge("r: {links: [b, c, d]}"), "would have the column hk_r for both bridge_r and a");
}

TEST_CASE("a hub's key_type has one type for each column of its key") {
  CHECK_SAYS(
      only_problem(compile_lake(shop_with("{name: t}"),
                                "vault: {hubs: {a: {key: [x, y], key_type: bigint, from: A_Shop.t}}}")),
      "this names 1 type, and the key has 2 columns");
}

TEST_CASE("a vault that does not run after its source is warned of it") {
  CHECK_SAYS(only_problem(compile_lake(shop_with("{name: t}"),
                                       "vault: {hubs: {a: {key: id, from: A_Shop.t}}}", daily_at_four)),
             "warning: A_Second reads A_Shop, which is not in its after:");
}

TEST_CASE("a diff names what changes in an entity and in a vault") {
  const std::vector<ConfigDifference> differences =
      compare_configs(compile_vault("").config.value(),
                      compile_vault("hash: sha256", "{name: t, schema: fail}").config.value());
  REQUIRE(differences.size() == 2);
  CHECK_SAYS(describe(differences[0]), "vault.hash");
  CHECK_SAYS(describe(differences[1]), "entities.t.schema");
}

}  // namespace
}  // namespace freshet
