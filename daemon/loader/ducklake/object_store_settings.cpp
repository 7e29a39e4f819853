#include "loader/ducklake/object_store_settings.h"

#include <fmt/core.h>

#include "loader/duckdb/sql_text.h"
#include "loader/reporting/log.h"
#include "store/azure_lake.h"
#include "store/s3.h"

namespace freshet::loader {
namespace {

// It fails in a transaction that has failed. The next statement then reports that.
bool try_set_s3_keys(DuckDb& duckdb, const AwsCredentials& keys) {
  add_secret_to_log_redaction(keys.secret);
  add_secret_to_log_redaction(keys.session_token);
  const std::string sql = fmt::format(
      "set global s3_access_key_id = {}; set global s3_secret_access_key = {}; set global s3_session_token = "
      "{}",
      quote_literal(keys.key_id), quote_literal(keys.secret), quote_literal(keys.session_token));
  return duckdb_query(duckdb.connection(), sql.c_str(), nullptr) == DuckDBSuccess;
}

void configure_s3(DuckDb& duckdb, const fs::path& data_path) {
  const S3Access access = resolve_s3_access();
  duckdb.load("httpfs");
  duckdb.execute(
      fmt::format("set global s3_region = {}; set global s3_use_ssl = {}; set global s3_url_style = '{}'",
                  quote_literal(access.region), access.uses_tls,
                  access.names_bucket_in_host(data_path) ? "vhost" : "path"));
  // A run may last longer than a role's keys. They change only between statements, so that no request mixes
  // the old and the new ones.
  duckdb.before_each_statement([&duckdb, in_use = std::optional<AwsCredentials>{}]() mutable {
    if (AwsCredentials keys = resolve_s3_access().keys; keys != in_use && try_set_s3_keys(duckdb, keys))
      in_use = std::move(keys);
  });
}

void configure_azure(DuckDb& duckdb) {
  add_secret_to_log_redaction(secret_of_azure_account(azure_lake_account()));
  duckdb.load("azure");
  // Only the curl transport looks for certificate authorities where Debian keeps them. A cached context would
  // keep the address that FileDeletionGuard takes away.
  duckdb.execute("set global azure_transport_option_type = 'curl'; set global azure_context_caching = false");
}

// It is written anew, so that DuckDB uses the endpoint that freshet has checked.
std::string azure_connection_string(AzureAccount account, std::string_view after_endpoint) {
  account.endpoint += after_endpoint;
  return to_azure_connection_string(account);
}

}  // namespace

void configure_object_store(DuckDb& duckdb, const fs::path& data_path) {
  if (!is_in_object_store(data_path)) return;
  is_on_s3(data_path) ? configure_s3(duckdb, data_path) : configure_azure(duckdb);
  const ObjectStoreEndpointSetting address = object_store_endpoint_setting(data_path);
  duckdb.execute(fmt::format("set global {} = {}", address.name, quote_literal(address.value)));
}

ObjectStoreEndpointSetting object_store_endpoint_setting(const fs::path& data_path) {
  constexpr const char* no_address = "[no address";
  if (is_on_s3(data_path)) return {"s3_endpoint", resolve_s3_access().host, no_address};
  const AzureAccount account = azure_lake_account();
  // If a delete fails, its error replaces the commit's, unless the container is missing. But a shared access
  // signature may not be allowed to learn that.
  return {"azure_storage_connection_string", azure_connection_string(account, ""),
          account.key.empty() ? no_address : azure_connection_string(account, "/freshet-no-such-container")};
}

std::string explain_object_store_commit_error(const std::string& message) {
  if (message.find("invalid connection string has been provided") == std::string::npos) return message;
  return "the catalog refused it, as it does if the run has lost its lock, or the connection to the catalog "
         "broke; "
         "with a shared access signature, DuckDB does not tell which";
}

}  // namespace freshet::loader
