#include "lake/attachment.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "config/yaml/to_yaml.h"
#include "lake/location.h"
#include "lake/writer_role.h"
#include "os/host.h"
#include "store/azure_lake.h"
#include "store/s3.h"
#include "store/store.h"
#include "text/strings.h"

namespace freshet {
namespace {

void add_s3_access(WriterAttachment& attachment) {
  const S3Access access = resolve_s3_access();
  attachment.extensions.emplace_back("httpfs");
  attachment.settings = {
      {"s3_region", access.region},
      {"s3_endpoint", access.host},
      {"s3_use_ssl", access.uses_tls ? "true" : "false"},
      {"s3_url_style", access.names_bucket_in_host(attachment.data_path) ? "vhost" : "path"},
      {"s3_access_key_id", access.keys.key_id},
      {"s3_secret_access_key", access.keys.secret},
      {"s3_session_token", access.keys.session_token}};
  attachment.secrets.insert(attachment.secrets.end(), {access.keys.secret, access.keys.session_token});
}

void add_azure_access(WriterAttachment& attachment) {
  const AzureAccount account = azure_lake_account();
  attachment.extensions.emplace_back("azure");
  attachment.settings = {{"azure_transport_option_type", "curl"},
                         {"azure_storage_connection_string", to_azure_connection_string(account)}};
  attachment.secrets.push_back(secret_of_azure_account(account));
}

}  // namespace

std::map<std::string, std::string> catalog_settings_for_role(const DatabaseAddress& address,
                                                             const std::string& role) {
  std::map<std::string, std::string> settings{{"host", address.private_folder()}, {"dbname", "postgres"}};
  if (!address.is_private())
    settings = parse_connection_string(connection_string(with_libpq_environment_settings(address), 0s).text);
  // Without a dbname, libpq takes the name of the user.
  if (const auto user = settings.find("user"); user != settings.end())
    settings.emplace("dbname", user->second);
  std::erase_if(settings, [](const auto& setting) {
    return std::ranges::count(std::array{"host", "hostaddr", "port", "dbname", "sslmode"}, setting.first) ==
           0;
  });
  settings.emplace("user", role);
  return settings;
}

WriterAttachment make_writer_attachment(const DatabaseAddress& address, const fs::path& data_path) {
  WriterAttachment attachment{.data_path = data_path / "", .extensions = {"ducklake", "postgres_scanner"}};
  ConnectionString own = connection_string(address, 30s);
  const std::map<std::string, std::string> own_settings = parse_connection_string(own.text);
  std::map<std::string, std::string> settings = catalog_settings_for_role(address, writer_role);
  for (const char* name : {"port", "connect_timeout", "sslrootcert", "target_session_attrs"}) {
    if (own_settings.contains(name)) settings[name] = own_settings.at(name);
  }
  if (own.socket_folder) {
    attachment.socket_folder = std::move(own.socket_folder);
    settings["host"] = fmt::format("/proc/{}/fd/{}", ::getpid(), attachment.socket_folder.get());
  }
  if (const auto password = environment_variable(writer_password_variable);
      password && !address.is_private()) {
    settings["password"] = *password;
    attachment.secrets.push_back(*password);
  }
  attachment.catalog = "ducklake:postgres:" + std::string{trim(to_connection_string(settings))};
  // A password with a quote in it is spelt differently in each of these.
  if (settings.contains("password"))
    attachment.secrets.insert(attachment.secrets.end(),
                              {std::string{trim(to_connection_string({{"password", settings["password"]}}))},
                               to_yaml(attachment.catalog)});
  if (is_on_s3(data_path)) add_s3_access(attachment);
  if (is_in_azure_lake(data_path)) add_azure_access(attachment);
  return attachment;
}

// SQL quotes text as YAML's single quotes do.
std::string attach_statements(const WriterAttachment& attachment) {
  std::string sql;
  for (const std::string& extension : attachment.extensions)
    sql += fmt::format("INSTALL {0};\nLOAD {0};\n", extension);
  for (const auto& [name, value] : attachment.settings)
    sql += fmt::format("SET {} = {};\n", name, to_yaml(value));
  return sql +
         fmt::format(
             "ATTACH {} AS lake (METADATA_SCHEMA '{}', DATA_PATH {}, OVERRIDE_DATA_PATH true);\nUSE lake;\n",
             to_yaml(attachment.catalog), catalog_schema, to_yaml(attachment.data_path.string()));
}

}  // namespace freshet
