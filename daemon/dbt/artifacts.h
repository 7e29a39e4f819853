// The files in which dbt describes a project and a run: manifest.json, run_results.json and its log. Any
// adapter writes the same ones.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "lake/dbt_models.h"

namespace freshet {

// The file is damaged, over a limit, of a version that freshet does not know, or from another run.
class BadDbtArtifact : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct DbtNode {
  // A model, a seed and a snapshot are each a `table` or a `view`. `other` is whatever stores no rows, such
  // as an ephemeral model, a function or a hook.
  enum class Kind { table, view, source, test, other };

  Kind kind = Kind::other;
  std::string name;
  std::string selector;  // For --select. It means this node alone.
  std::string database;
  std::string table;  // "schema.name". The database comes before that if two models would otherwise share it.
  bool is_in_lake = false;
  bool passes_age = true;  // False for a seed, a function, and with `meta: {freshet: {data: false}}`.
  std::vector<std::string> parents;     // By their ids.
  std::set<std::string> names_in_code;  // Some may be tables that it reads without source() or ref().
  std::string tested_node;              // For a test that is declared on a model or a source: its id.
  std::string description;
  std::vector<std::string> tags;
  std::vector<DbtColumn> columns;

  [[nodiscard]] bool is_model() const { return kind == Kind::table || kind == Kind::view; }
};

struct DbtManifest {
  std::string invocation_id;
  std::map<std::string, DbtNode> nodes;  // By their ids.
};

struct DbtNodeResult {
  // `failed` is for a test that has found bad rows, and `error` for a node whose SQL did not run.
  enum class Status { succeeded, warned, failed, error, skipped };

  std::string node;
  Status status = Status::error;
  std::int64_t failed_rows = 0;
  std::string message;
};

struct DbtRunResults {
  std::string invocation_id;
  std::optional<Instant> written_at;
  std::vector<DbtNodeResult> results;
};

// These two throw BadDbtArtifact.
DbtManifest read_dbt_manifest(const std::filesystem::path& file);
DbtRunResults read_dbt_run_results(const std::filesystem::path& file);

// The error that has stopped dbt as a whole, from a log in JSON. Empty if the log has none.
std::string read_fatal_dbt_error(const std::filesystem::path& log);

}  // namespace freshet
