#include "remote/openlineage/dataset_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "database/address.h"
#include "supervisor/prepare_command.h"
#include "text/strings.h"

namespace freshet::remote {
namespace {

struct DatabaseServer {
  std::string host;
  std::string port;
  std::string database;
};

bool is_plain_address_part(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  });
}

std::optional<DatabaseServer> find_database_server(const Connection& connection,
                                                   const fs::path& config_folder) {
  const bool is_mysql = connection.is<MysqlConnection>();
  if (!is_mysql && !connection.is<PostgresConnection>()) return std::nullopt;
  std::map<std::string, std::string> settings;
  try {
    std::string address;
    for (const TextWithSecrets::Part& part : connection.address().parts) {
      const bool is_literal = part.source == TextWithSecrets::Source::literal;
      address += is_literal ? part.text : resolve_secret(part, config_folder, current_environment());
    }
    // Without its options, a URL of MySQL has the form that libpq reads.
    if (is_mysql && address.find("://") != std::string::npos) {
      if (address.find('@', address.find('?')) != std::string::npos) return std::nullopt;
      address = "postgresql" + address.substr(0, address.find('?')).substr(address.find("://"));
    }
    settings = parse_connection_string(address);
  } catch (const std::exception&) {
    return std::nullopt;  // The secret may exist only in a pod, or on another host.
  }
  settings.try_emplace("port", is_mysql ? "3306" : "5432");
  DatabaseServer server{settings["host"], settings["port"], settings["dbname"]};
  // If a password has an @ or a / that is not escaped, a piece of it is read as one of these three.
  if (!is_plain_address_part(server.host) || !has_only_digits(server.port) ||
      !is_plain_address_part(server.database))
    return std::nullopt;
  return server;
}

}  // namespace

DatasetName DatasetNamer::in_lake(const std::string& table) const {
  return {"ducklake://" + job_namespace_, "lake." + table};
}

DatasetName DatasetNamer::on_connection(const LoadName& load, const Connection& connection,
                                        const Entity& entity) const {
  if (entity.table.empty()) return of_load(load, entity.name);
  const auto server = find_database_server(connection, config_folder_);
  if (!server) return of_load(load, join(entity.table, "."));

  std::vector<std::string> parts = entity.table;
  const bool has_schemas = connection.is<PostgresConnection>();
  if (has_schemas && parts.size() == 1) parts.insert(parts.begin(), "public");
  if (parts.size() < (has_schemas ? 3U : 2U)) parts.insert(parts.begin(), server->database);
  return {fmt::format("{}://{}:{}", connection.type_name(), server->host, server->port), join(parts, ".")};
}

DatasetName DatasetNamer::of_load(const LoadName& load, const std::string& table) const {
  return {"freshet://" + job_namespace_, load.text() + "/" + table};
}

}  // namespace freshet::remote
