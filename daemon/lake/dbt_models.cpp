#include "lake/dbt_models.h"

#include <nlohmann/json.hpp>

#include "control/transaction.h"

namespace freshet {
namespace {

std::string dbt_columns_json(const std::vector<DbtColumn>& columns) {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [name, type, description, tags] : columns)
    list.push_back({{"name", name}, {"type", type}, {"description", description}, {"tags", tags}});
  return list.dump();
}

void store_dbt_models(Database& database, const LoadName& load, const DbtRunRecord& record) {
  struct {
    SqlArray table, is_in_lake, description, tags, columns, sources, problem;
    SqlArray built_at, as_of, age_load, age_table, age_reason;
  } all;
  for (const DbtModel& model : record.models) {
    all.table.add(model.table);
    all.is_in_lake.add(model.is_in_lake);
    all.description.add(model.description);
    all.tags.add(SqlArray{model.tags});
    all.columns.add(dbt_columns_json(model.columns));
    all.sources.add(SqlArray{model.sources});
    all.problem.add(model.problem);
    all.built_at.add(model.built_at);
    all.as_of.add(model.age.as_of);
    all.age_load.add(model.age.load);
    all.age_table.add(model.age.table);
    all.age_reason.add(model.age.reason);
  }
  if (!record.continues_an_attempt)
    database.query(
        "delete from freshet.table_ages where load = $1 and table_name not in (select unnest($2::text[]))",
        load, all.table);
  database.query(R"(
      insert into freshet.table_ages (load, table_name, run_id, data_as_of, is_only_reported)
      select $1, unnest($2::text[]), 0, '-infinity', true
      on conflict (load, table_name) do update set is_only_reported = true, measured_as_of = null)",
                 load, all.table);
  database.query(R"(
      insert into freshet.dbt_models (load, table_name, is_in_lake, description, tags, columns, sources, problem)
      select $1, name, is_in_lake, description, tags::text[], columns, sources::text[], problem
      from unnest($2::text[], $3::boolean[], $4::text[], $5::text[], $6::jsonb[], $7::text[], $8::text[])
           as model (name, is_in_lake, description, tags, columns, sources, problem)
      on conflict (load, table_name) do update
      set is_in_lake = excluded.is_in_lake, description = excluded.description, tags = excluded.tags,
          columns = excluded.columns, sources = excluded.sources, problem = excluded.problem)",
                 load, all.table, all.is_in_lake, all.description, all.tags, all.columns, all.sources,
                 all.problem);
  database.query(R"(
      update freshet.dbt_models
      set built_at = build.at, built_as_of = coalesce(build.as_of, '-infinity'), age_load = build.age_load,
          age_table = build.age_table, age_reason = build.age_reason
      from unnest($2::text[], $3::timestamptz[], $4::timestamptz[], $5::text[], $6::text[], $7::text[])
           as build (name, at, as_of, age_load, age_table, age_reason)
      where (load, table_name) = ($1, build.name) and build.at is not null)",
                 load, all.table, all.built_at, all.as_of, all.age_load, all.age_table, all.age_reason);
}

void store_dbt_tests(Database& database, RunId run, const LoadName& load, const DbtRunRecord& record) {
  struct {
    SqlArray table, name, has_run, status, failed_rows, detail;
  } all;
  for (const DbtTestResult& test : record.tests) {
    all.table.add(test.table);
    all.name.add(test.result.name);
    all.has_run.add(test.has_run);
    all.status.add(to_string(test.result.status));
    all.failed_rows.add(test.result.failed_rows);
    all.detail.add(test.result.detail);
  }
  // A result ends when its test has run again, or is no longer selected.
  database.query(R"(
      with selected as (select * from unnest($2::text[], $3::text[], $4::boolean[]) as test (entity, name, has_run))
      update freshet.check_results set is_current = false
      where is_current and load = $1
        and ((entity, name) in (select entity, name from selected where has_run)
             or (not $5 and (entity, name) not in (select entity, name from selected))))",
                 load, all.table, all.name, all.has_run, record.continues_an_attempt);
  database.query(R"(
      insert into freshet.check_results (run_id, entity, ordinal, load, table_name, name, status, failed_rows, detail, is_current)
      select $1, entity, ordinal, $2, entity, name, status, failed_rows, detail, true
      from unnest($3::text[], $4::text[], $5::boolean[], $6::text[], $7::bigint[], $8::text[])
           with ordinality as test (entity, name, has_run, status, failed_rows, detail, ordinal)
      where has_run
      on conflict (run_id, entity, ordinal) do update set is_current = true)",
                 run, load, all.table, all.name, all.has_run, all.status, all.failed_rows, all.detail);
}

// As for an output, data that fails a test does not make its table younger.
void publish_ages_of_dbt_models(Database& database, RunId run, const LoadName& load) {
  database.query(R"(
      update freshet.table_ages as ages
      set run_id = case when built_at = (select started_at from freshet.runs where id = $2)
                          or ages.table_name in (select entity from freshet.check_results where run_id = $2)
                        then $2 else run_id end,
          data_as_of = case when ages.table_name in (select entity from freshet.check_results
                                                     where is_current and load = $1 and status = 'blocked')
                            then least(data_as_of, built_as_of) else built_as_of end
      from freshet.dbt_models as models
      where ages.load = $1 and (models.load, models.table_name) = ($1, ages.table_name))",
                 load, run);
}

void store_work_left_for_retry(Database& database, RunId run, const DbtRunRecord& record) {
  // The row in `landings` makes the run count as from the first attempt's start. So if an upstream has landed
  // since then, the load still owes a run for the models that were kept.
  database.query(R"(
      with stored as (
          insert into freshet.dbt_runs as old select load, id, started_at, $4, $2::text[] from freshet.runs where id = $1
          on conflict (load) do update
          set run_id = excluded.run_id, project_hash = excluded.project_hash, unfinished = excluded.unfinished,
              as_of = case when $3 then old.as_of else excluded.as_of end
          returning load, as_of)
      insert into freshet.landings (run_id, status, load, entity, lake_table, as_of)
      select $1, 'kept', load, 'every other model', '', as_of from stored where $3
      on conflict do nothing)",
                 run, SqlArray{record.unfinished}, record.continues_an_attempt, record.project_hash);
}

}  // namespace

std::vector<DbtModel> list_dbt_models(Database& database) {
  std::vector<DbtModel> models;
  const auto add = [&models](const Row& row) {
    models.push_back({.load = row.get<LoadName>("load"),
                      .table = row.text("table_name"),
                      .is_in_lake = row.get<bool>("is_in_lake"),
                      .description = row.text("description"),
                      .tags = row.get<std::vector<std::string>>("tags"),
                      .sources = row.get<std::vector<std::string>>("sources"),
                      .problem = row.text("problem"),
                      .built_at = row.maybe<Instant>("built_at"),
                      .age = {row.maybe<Instant>("as_of"), row.get<LoadName>("age_load"),
                              row.text("age_table"), row.text("age_reason")}});
  };
  // If a model has moved to another load, the newer build comes first.
  database.for_each_row(add, R"(
      select load, table_name, is_in_lake, description, tags, sources, problem, age_load, age_table, age_reason,
             extract(epoch from built_at) as built_at, extract(epoch from nullif(built_as_of, '-infinity')) as as_of
      from freshet.dbt_models order by table_name collate "C", dbt_models.built_at desc nulls last)");
  return models;
}

std::vector<DbtColumnOfTable> list_dbt_columns(Database& database, const std::optional<std::string>& table) {
  std::vector<DbtColumnOfTable> columns;
  const auto add = [&columns](const Row& row) {
    columns.push_back({row.get<LoadName>("load"),
                       row.text("table_name"),
                       {row.text("name"), row.text("type"), row.text("description"),
                        row.get<std::vector<std::string>>("tags")}});
  };
  database.for_each_row(add, R"(
      select load, table_name, documented.*
      from freshet.dbt_models, jsonb_to_recordset(columns) as documented (name text, type text, description text, tags text[])
      where $1::text is null or lower(table_name) = lower($1))",
                        table);
  return columns;
}

DbtRunInputs read_dbt_run_inputs(Database& database, RunId run, const std::vector<LoadName>& data_upstreams,
                                 const std::string& project_hash) {
  const Row own = database
                      .query(R"(
      select extract(epoch from started_at) as started_at,
             coalesce((select unfinished from freshet.dbt_runs join freshet.runs as earlier on earlier.id = run_id
                       where dbt_runs.load = own.load and earlier.attempt < own.attempt and project_hash = $2
                         and (earlier.origin, earlier.slot) = (own.origin, own.slot)
                         and (earlier.config_hash, earlier.commit) is not distinct from (own.config_hash, own.commit)),
                      '{}') as unfinished
      from freshet.runs as own where id = $1)",
                             run, project_hash)
                      .at(0);
  DbtRunInputs inputs{.started_at = own.get<Instant>("started_at"),
                      .project_hash = project_hash,
                      .unfinished = own.get<std::vector<std::string>>("unfinished")};

  const auto add_table = [&inputs](const Row& row) {
    inputs.tables.push_back({row.get<LoadName>("load"), row.text("table_name"), row.maybe<bool>("is_in_lake"),
                             row.get<bool>("enabled"), row.maybe<Instant>("as_of")});
  };
  database.for_each_row(add_table, R"(
      select ages.load, ages.table_name, enabled, extract(epoch from nullif(coalesce(built_as_of, ages.data_as_of), '-infinity')) as as_of,
             case when entities.load is not null then true when is_only_reported then is_in_lake else false end as is_in_lake
      from freshet.table_ages as ages
      join freshet.loads on name = ages.load
      left join freshet.dbt_models using (load, table_name)
      left join freshet.entities on (entities.load, lake_table) = (ages.load, ages.table_name)
      where entities.load is not null or is_only_reported or ages.table_name = any (declared_tables))");

  for (const Row& row : database.query(R"(
           select name, extract(epoch from nullif(data_as_of, '-infinity')) as as_of,
                  not exists (select from freshet.entities where load = name)
                      and not exists (select from freshet.dbt_runs where load = name) as is_opaque
           from freshet.loads where name = any ($1::text[]))",
                                       SqlArray{data_upstreams})) {
    inputs.upstreams.push_back({row.maybe<Instant>("as_of"), row.get<LoadName>("name")});
    if (row.get<bool>("is_opaque")) inputs.opaque_upstreams.push_back(inputs.upstreams.back());
  }
  return inputs;
}

void record_dbt_run(Database& database, RunIdAndToken run, const LoadName& load, const DbtRunRecord& record) {
  Transaction transaction{database};
  database.query("select freshet.hold_lock($1)", run.id);
  store_dbt_models(database, load, record);
  store_dbt_tests(database, run.id, load, record);
  publish_ages_of_dbt_models(database, run.id, load);
  store_work_left_for_retry(database, run.id, record);
  transaction.commit();
}

bool is_dbt_model(Database& database, const LoadName& load, const std::string& table) {
  return !database.query("select from freshet.dbt_models where (load, table_name) = ($1, $2)", load, table)
              .empty();
}

}  // namespace freshet
