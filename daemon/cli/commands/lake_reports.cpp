#include "cli/commands/lake_reports.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <sys/un.h>

#include <algorithm>

#include "cli/output/runs.h"
#include "cli/output/time_cell.h"
#include "cli/unscheduled_loads.h"
#include "config/yaml/to_yaml.h"
#include "lake/attachment.h"
#include "lake/comment.h"
#include "lake/landings.h"
#include "lake/location.h"
#include "lake/orphans.h"
#include "lake/writer_role.h"
#include "store/s3.h"
#include "text/messages.h"
#include "text/spelling.h"
#include "text/strings.h"

namespace freshet::cli {
namespace {

std::string owner_of_table(const ControlSession& session, const CatalogTable& table) {
  const auto& config = session.cache().config();
  const Load* load = config && table.load ? config->find(*table.load) : nullptr;
  if (load != nullptr) return load->owner;
  // Without an active config, the table's comment still names the owner.
  return parse_lake_comment(table.comment).owner;
}

void print_s3_settings(const fs::path& data_path) {
  const S3Access access = resolve_s3_access();
  fmt::print(
      "-- DuckDB reads AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.\nINSTALL httpfs;\nLOAD httpfs;\nSET "
      "s3_region = {};\n",
      to_yaml(access.region));
  if (!access.names_bucket_in_host(data_path))
    fmt::print("SET s3_endpoint = {};\nSET s3_url_style = 'path';\nSET s3_use_ssl = {};\n",
               to_yaml(access.host), access.uses_tls);
}

}  // namespace

const LakeIdentity& require_existing_lake(const ControlSession& session) {
  const auto& lake = session.cache().overview().lake;
  if (!lake || !lake->guarded)
    throw std::runtime_error{"there is no lake yet; the first run of a load with entities: creates it"};
  return *lake;
}

CatalogTable find_table(ControlSession& session, const std::string& name) {
  std::vector<CatalogTable> tables = list_tables(session.database());
  std::vector<std::string> names;
  std::ranges::transform(tables, std::back_inserter(names), &CatalogTable::full_name);
  std::erase_if(tables, [wanted = lower_case(name)](const CatalogTable& table) {
    return lower_case(table.full_name()) != wanted && lower_case(table.name) != wanted;
  });
  if (tables.size() == 1) return tables.front();
  if (!tables.empty())
    throw std::invalid_argument{
        fmt::format("which {}? Write {} or {}", quote(name), tables[0].full_name(), tables[1].full_name())};
  const auto unqualified = [&name](std::string_view full) {
    return name.find('.') == std::string::npos ? full.substr(full.find('.') + 1) : full;
  };
  const auto nearest = nearest_spelling(name, names, unqualified);
  throw std::invalid_argument{
      fmt::format("the lake has no table {}; {}", quote(name),
                  nearest ? "did you mean " + *nearest + "?" : "`freshet lake tables` lists them")};
}

void print_attach_statements(ControlSession& session, bool for_writing) {
  const char* role = for_writing ? writer_role : reader_role;
  const DatabaseAddress& address = session.address();
  const fs::path data_path = lake_data_path(address, require_existing_lake(session));
  if (!(for_writing ? grant_writer_role : grant_reader_role)(session.database()))
    throw std::runtime_error{
        fmt::format("the role {0} is missing; have an administrator run `create role {0} login` and give it "
                    "a password, then run this again",
                    role)};
  if (address.is_private() &&
      (address.private_folder() / ".s.PGSQL.5432").string().size() >= sizeof(sockaddr_un::sun_path))
    spdlog::warn(
        "the state folder's path is too long for a socket; reach it through a shorter symbolic link, and put "
        "that in host=");
  fmt::print("-- {}\n", address.is_private()
                            ? "On this host, as a user who may enter the state folder."
                            : fmt::format("Give the password of {} in PGPASSWORD or ~/.pgpass.", role));
  if (!address.is_private() && !is_in_object_store(data_path))
    fmt::print("-- On another machine, mount the lake's folder, and give its path there as DATA_PATH.\n");
  fmt::print("INSTALL ducklake;\nINSTALL postgres;\nLOAD ducklake;\nLOAD postgres;\n");
  if (is_on_s3(data_path)) print_s3_settings(data_path);
  if (is_in_azure_lake(data_path))
    fmt::print(
        "INSTALL azure;\nLOAD azure;\nSET azure_transport_option_type = 'curl';\n"
        "-- Give a connection string that may read the lake's files:\n"
        "-- SET azure_storage_connection_string = '...';\n");
  // SQL quotes text as YAML's single quotes do.
  fmt::print(
      "ATTACH {} AS lake (METADATA_SCHEMA '{}', DATA_PATH {}, OVERRIDE_DATA_PATH true{});\nUSE "
      "lake;\n",
      to_yaml("ducklake:postgres:" +
              std::string{trim(to_connection_string(catalog_settings_for_role(address, role)))}),
      catalog_schema, to_yaml((data_path / "").string()), for_writing ? "" : ", READ_ONLY");
}

void print_tables(const HostSettings& host, ControlSession& session, bool json) {
  const std::optional<Config> config = config_with_unscheduled_loads(host, session);
  const auto orphans =
      config ? list_orphaned_tables(session.database(), *config) : std::map<std::string, LoadName>{};
  JsonListPrinter list;
  Table table{{"TABLE", "ROWS", "MB", "DATA AGE", "NEWEST RECORD", "RUN AGE", "LOAD", "OWNER"}};
  for (const CatalogTable& found : list_tables_with_dbt_models(session.database())) {
    const std::string load = found.load.value_or(LoadName{}).text();
    const auto orphan = orphans.find(lower_case(found.full_name()));
    const bool is_orphaned = orphan != orphans.end();
    const std::string owner = owner_of_table(session, found);
    if (json) {
      list.add({{"table", found.full_name()},
                {"rows", found.rows},
                {"bytes", found.bytes},
                {"data_as_of", json_instant(found.data_as_of)},
                {"newest_record", json_instant(found.newest_record)},
                {"as_of", json_instant(found.as_of)},
                {"load", json_text(load)},
                {"orphaned", is_orphaned},
                {"owner", json_text(owner)},
                {"comment", json_text(found.comment)}});
    }
    table.add({found.full_name(), std::to_string(found.rows),
               fmt::format("{:.1f}", static_cast<double>(found.bytes) / 1e6),
               data_age_cell(found.data_as_of, session.cache().now()),
               time_table_cell(session.zone(), found.newest_record),
               found.as_of ? format_duration(session.cache().now() - *found.as_of) : "-",
               is_orphaned ? "orphaned, was " + orphan->second.text() : load, owner});
  }
  json ? list.finish() : table.print();
}

void print_table_history(ControlSession& session, const std::string& name, bool json) {
  std::vector<LandingHistoryEntry> landings =
      list_landings(session.database(), {.lake_table = find_table(session, name).full_name()});
  std::ranges::reverse(landings);
  JsonListPrinter list;
  Table table{{"SNAPSHOT", session.zone().name(), "RUN", "LOAD", "LANDING"}};
  for (LandingHistoryEntry& landing : landings) {
    if (json) list.add(to_json_object(landing));
    const auto snapshot = std::exchange(landing.snapshot, std::nullopt);
    table.add({snapshot ? std::to_string(*snapshot) : "-", session.zone().format(landing.at),
               to_string(landing.run), landing.load.text(), describe(landing)});
  }
  json ? list.finish() : table.print();
}

}  // namespace freshet::cli
