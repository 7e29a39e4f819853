#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "loader/context/load_context.h"
#include "loader/duckdb/connection.h"
#include "loader/duckdb/sql_text.h"
#include "loader/ducklake/lake.h"
#include "loader/ducklake/lake_table.h"
#include "loader/tasks/tasks.h"
#include "loader/vault/integrity_checks.h"
#include "store/store.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

class LakeCheck {
 public:
  explicit LakeCheck(LoadContext& context) : context_{context} {}

  int run() {
    const std::string files = check_files();
    // A table with a file missing cannot be read.
    const std::string vaults = findings_.empty() ? check_vaults() : "";
    if (context_.job.loader().json) {
      fmt::print("[{}]\n", join_mapped(findings_, ",", [](const Finding& finding) {
                   using Json = nlohmann::ordered_json;
                   return "\n  " + Json{{"table", finding.table},
                                        {"file", finding.file.empty() ? Json{} : Json(finding.file)},
                                        {"problem", finding.problem}}
                                       .dump(-1, ' ', false, Json::error_handler_t::replace);
                 }));
    } else {
      for (const auto& [table, file, problem] : findings_)
        fmt::print("{}: {}{}\n", table, file.empty() ? "" : file + ": ", problem);
      fmt::print("{}{}\n", files, vaults);
    }
    return findings_.empty() ? 0 : 1;
  }

 private:
  struct Finding {
    std::string table;
    std::string file;
    std::string problem;
  };

  using NamesInSql = std::map<std::string, std::string>;  // By "schema.table" in lower case.

  std::string check_files() {
    const fs::path& data_path = context_.lake.data_path();
    const std::vector<CatalogFile> files = list_lake_data_files(context_.control.get());
    std::map<std::string, std::int64_t> in_store;
    for (const FileOrObjectInfo& file :
         is_in_object_store(data_path) ? list_stored_files(data_path) : std::vector<FileOrObjectInfo>{})
      in_store.emplace(file.path, file.bytes);
    for (const auto& [table, file, bytes] : files) {
      const fs::path path = data_path / file;
      std::optional<std::int64_t> size;
      if (const auto found = in_store.find(path); found != in_store.end()) size = found->second;
      if (const auto local = find_local_file(path)) size = local->bytes;
      if (size != bytes)
        findings_.push_back(
            {table, path,
             size ? fmt::format("it has {} bytes, and should have {}", *size, bytes) : "it is missing"});
    }
    const std::size_t bad = findings_.size();
    return fmt::format("{} of {} {} missing or damaged", bad == 0 ? "none" : std::to_string(bad),
                       count_with_noun(files.size(), "file"), bad > 1 ? "are" : "is");
  }

  std::vector<std::string> check_vault_table(const VaultRecord& record, const VaultRecords& records,
                                             const NamesInSql& in_sql) {
    std::vector<std::string> parent_keys;
    for (const std::string& parent : record.parents) {
      const auto found = records.find(lower_case(parent));
      parent_keys.push_back(found == records.end()
                                ? "select '' where false"
                                : fmt::format("select {} from {}", quote_identifier(found->second.hash_key),
                                              in_sql.at(found->first)));
    }
    return find_vault_integrity_violations(context_.duckdb, record, in_sql.at(lower_case(record.lake_table)),
                                           parent_keys);
  }

  std::vector<std::string> check_derived_table(const VaultRecord& record, const VaultRecords& records,
                                               const NamesInSql& in_sql) {
    DerivedTable table{record};
    for (const std::string& parent : record.parents) {
      const auto found = records.find(lower_case(parent));
      if (found == records.end())
        return {"it is computed from " + parent + ", which has been dropped; drop it too"};
      table.inputs.push_back(&found->second);
    }
    // A table that has left its load file is expected to fall behind.
    if (!table.has_landed_with_its_inputs()) return {};
    return find_derived_table_violations(
        context_.duckdb, table, in_sql.at(lower_case(record.lake_table)),
        [&](std::size_t index) { return in_sql.at(lower_case(record.parents[index])); });
  }

  std::string check_vaults() {
    std::vector<std::string> names;
    NamesInSql in_sql;
    for (const CatalogTable& table : list_tables(context_.control.get())) {
      names.push_back(table.full_name());
      in_sql[lower_case(table.full_name())] = lake_table_name(table.schema, table.name);
    }
    const VaultRecords records = read_vault_records(context_.control.get(), names);
    const DuckDbTransaction of_one_snapshot{context_.duckdb};
    for (const auto& [name, record] : records) {
      for (const std::string& problem : record.is_derived() ? check_derived_table(record, records, in_sql)
                                                            : check_vault_table(record, records, in_sql))
        findings_.push_back({record.lake_table, "", problem});
    }
    if (records.empty()) return "";
    return fmt::format("; {} in {}",
                       findings_.empty() ? "no problem" : count_with_noun(findings_.size(), "problem"),
                       count_with_noun(records.size(), "vault table"));
  }

  LoadContext& context_;
  std::vector<Finding> findings_;
};

}  // namespace

int check_lake_integrity(const Job& job) {
  LoadContext context{job, Lake::Access::read};
  return LakeCheck{context}.run();
}

}  // namespace freshet::loader
