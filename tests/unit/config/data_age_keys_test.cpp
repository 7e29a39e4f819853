#include "config/schema.h"
#include "support/config.h"

namespace freshet {
namespace {

std::string entity_of(const std::string& type, const std::string& keys) {
  return "connection: {type: " + type + ", path: a}\nentities: [{name: t, " + keys + "}]";
}

std::string outputs_with(const std::string& keys) {
  return "outputs: {connection: {type: sqlite, path: a.db}, tables: [{name: dw.orders" + keys + "}]}";
}

TEST_CASE(
    "an entity's age is measured by its read, and that of files by their time, unless it says otherwise") {
  const auto measure = [](const std::string& text) {
    return settings_for_diff(with_load_file(text).config.value().at(sales_orders()))
        .at("entities.t.data_as_of");
  };
  CHECK(measure(entity_of("sqlite", "table: t")) == "read");
  CHECK(measure(entity_of("files", "path: '*.csv'")) == "file");
  CHECK(measure(entity_of("sqlite", "data_as_of: Change")) == "change");
  CHECK(measure(entity_of("sqlite", "data_as_of: {column: at}")) == "column at");
  CHECK(measure(entity_of("sqlite", "data_as_of: {query: 'select 1;'}")) == "query select 1");
}

TEST_CASE("a load file may have outputs with a job, or alone") {
  for (const char* job : {"", "command: x\n", "http: {url: 'https://a'}\n"}) {
    const CompiledConfig compiled = with_load_file(job + outputs_with(", checks: [{advanced: true}]"));
    REQUIRE(compiled.diagnostics.empty());
    const Load& load = compiled.config.value().at(sales_orders());
    CHECK(load.declared_tables() == Lines{"dw.orders"});
    CHECK(load.outputs->tables.at(0).table == Lines{"dw", "orders"});
    CHECK(load.outputs->tables.at(0).checks.at(0).as<check::DataAsOfAdvanced>() != nullptr);
    CHECK(std::holds_alternative<MeasureOnlyLoad>(load.work.value()) == (*job == '\0'));
  }
}

TEST_CASE("a measure that cannot work is refused") {
  const auto problem = [](const std::string& text) { return only_problem(with_load_file(text)); };
  CHECK_SAYS(problem(entity_of("sqlite", "data_as_of: file")), "only for a connection of type: files");
  CHECK_SAYS(problem(entity_of("sqlite", "data_as_of: updated_at")), "not one of read, file, change");
  CHECK_SAYS(problem(entity_of("sqlite", "data_as_of: {column: a, query: b}")), "either a column or a query");
  CHECK_SAYS(problem(entity_of("sqlite", "data_as_of: {column: a}, columns: {a: {exclude: true}}")),
             "which is excluded");
  CHECK_SAYS(problem(entity_of("files", "path: a, data_as_of: {query: b}")), "files cannot run one");
  CHECK_SAYS(problem(entity_of("sqlite", "table: t") + "\ndata_as_of: run"),
             "only for a command, dbt or an http job");
  CHECK_SAYS(problem(entity_of("sqlite", "table: t") + "\n" + outputs_with("")),
             "outputs is only for a command");
  CHECK_SAYS(problem(outputs_with(", data_as_of: change")), "only for a table that freshet lands");
  CHECK_SAYS(problem(outputs_with(", data_as_of: read, checks: [{advanced: true}]")), "could never fail");
  CHECK_SAYS(problem(outputs_with("}, {name: DW.Orders")), "is listed twice");
}

TEST_CASE("a key of a promise that would have no effect is reported") {
  const auto problem = [](const std::string& promise) {
    return only_problem(
        with_load({daily_at_four, "freshness: " + promise},
                  "calendars: {weekend: {days: [sat, sun]}, week: {days: [mon, tue, wed, thu, fri]}}"));
  };
  CHECK_SAYS(problem("{data_since: 02:00}"), "no effect without ready_by");
  CHECK_SAYS(problem("{not_counting: weekend}"), "no effect without max_data_age_hours");
  CHECK_SAYS(problem("{max_data_age_hours: 6, not_counting: [week, weekend]}"), "leaves no day of the week");
  CHECK_SAYS(problem("{max_data_age_hours: 6, not_counting: weekends}"), "did you mean 'weekend'?");
}

}  // namespace
}  // namespace freshet
