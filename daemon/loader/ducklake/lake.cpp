#include "loader/ducklake/lake.h"

#include <fmt/core.h>

#include "lake/location.h"
#include "lake/snapshots.h"
#include "loader/duckdb/sql_text.h"
#include "loader/duckdb/thread_count.h"
#include "loader/ducklake/commit_turn.h"
#include "loader/ducklake/delete_guard.h"
#include "loader/ducklake/object_store_settings.h"
#include "loader/reporting/errors.h"
#include "loader/reporting/log.h"
#include "store/store.h"

namespace freshet::loader {
namespace {

constexpr const char* catalog_views_schema = "freshet";
constexpr const char* newest_snapshot_marker = ".freshet-newest";
constexpr const char* restored_marker = ".freshet-restored";

// DuckDB does not flush the files that it writes. After a power cut, the catalog could name files that are
// empty.
void flush_new_files(const fs::path& folder, const fs::path& data_path, fs::file_time_type since) {
  if (is_in_object_store(folder) || !fs::exists(folder)) return;
  for (const auto& entry : fs::recursive_directory_iterator{folder}) {
    std::error_code gone;
    if (entry.last_write_time(gone) >= since) flush_to_disk(entry);
  }
  for (fs::path parent = folder; parent.string().size() >= data_path.string().size();
       parent = parent.parent_path())
    flush_to_disk(parent);
}

// DuckLake's message quotes the whole statement, which has the least and the greatest value of every column.
std::string without_sql_statement(const std::string& message) {
  const std::size_t end = message.rfind("\": ");
  if (end == std::string::npos) return message;
  return message.substr(end + 3, message.find('\n', end) - end - 3);
}

// Without a limit, wide rows would fill the memory. If the option were stored in the lake, a DuckDB with
// default settings could no longer write there. So it is set in a transaction that is rolled back, and then
// applies only to this process.
void limit_row_group_size(DuckDb& duckdb) {
  const DuckDbTransaction never_committed{duckdb};
  duckdb.execute("call lake.set_option('parquet_row_group_size_bytes', '32MB')");
}

}  // namespace

Lake::Lake(DuckDb& duckdb, ControlConnection& control, Access access, std::optional<VisibleTables> visible)
    : duckdb_{duckdb}, control_{control}, catalog_{connection_string(control.address(), 30s)} {
  add_secret_to_log_redaction(catalog_.text);
  add_secret_to_log_redaction(parse_connection_string(catalog_.text)["password"]);
  if (access == Access::none) return;
  const auto identity = find_lake(control.get());
  exists_ = identity && identity->guarded;
  data_path_ = lake_data_path(control.address(), identity);
  if (const std::string why = why_lake_is_unreachable(control.address(), identity); !why.empty())
    throw std::runtime_error{why};

  bool attached = false;
  if (!exists_ && access == Access::write) {
    set_up_lake(control.get(), control.address(), [&](const fs::path& data_path) {
      attach(data_path, access);
      // Inlining, which keeps rows in the catalog, is off because most of DuckLake's known bugs involve it.
      duckdb_.execute(R"(
          call lake.set_option('data_inlining_row_limit', 0);
          call lake.set_option('parquet_version', 2))");
      attached = true;
      log_line("created the lake in " + data_path.string());
    });
    data_path_ = lake_data_path(control.address(), find_lake(control.get()));
    exists_ = true;
  }
  if (attached && visible) duckdb_.execute("detach lake");
  visible_ = std::move(visible);
  if (visible_) use_one_thread(duckdb_);
  if (exists_ && (!attached || visible_)) attach_visible_tables(access);
  if (exists_ && access != Access::read) detect_restored_catalog();
}

// This must run before the first commit. After a few commits, a restored catalog would reach the same
// snapshot number as the lost catalog, and the restore could no longer be seen.
void Lake::detect_restored_catalog() {
  const std::string newest = read_marker_file(data_path_ / newest_snapshot_marker);
  if (newest.empty() || catalog_knows_snapshot(control_.get(), newest)) return;
  write_marker_file(data_path_ / restored_marker, "the catalog lacks snapshot " + newest);
  record_newest_snapshot();
}

void Lake::record_newest_snapshot() {
  try {
    write_marker_file(data_path_ / newest_snapshot_marker, newest_snapshot(control_.get()));
  } catch (const std::runtime_error&) {
    control_.disconnect();  // The commit has succeeded, and the next one writes the marker.
  }
}

void Lake::require_catalog_not_restored() const {
  if (read_marker_file(data_path_ / restored_marker).empty()) return;
  throw configuration_error(
      fmt::format("the catalog is older than the lake's files, as after a restore, and files that the "
                  "catalog no longer lists may hold the only copy of their rows; once `freshet lake check` "
                  "passes and you need none of them, delete {}",
                  (data_path_ / restored_marker).string()));
}

void Lake::allow_reading(const fs::path& other_data_path) {
  configure_object_store(duckdb_, other_data_path);
}

void Lake::attach_visible_tables(Access access) {
  if (visible_ && !visible_->store(control_.get())) visible_.reset();
  has_limited_row_groups_ = visible_.has_value();  // The views have the option.
  // Runs that each kept one connection while they waited for a second could block each other.
  connect_when_there_is_room([&, is_first_try = true]() mutable {
    if (!std::exchange(is_first_try, false)) control_.disconnect();
    attach(data_path_, access);
  });
}

// DuckLake keeps what it has read of the catalog, so it must be attached again.
void Lake::make_visible(const std::string& schema, const std::string& table) {
  if (!visible_ || !visible_->add(schema, table)) return;
  const std::string in_use = duckdb_.query("select current_database()").at(0).at(0).value();
  must_attach_again_ = true;
  attach_again_if_needed();
  duckdb_.execute("use " + quote_identifier(in_use));
}

void Lake::attach_again_if_needed() {
  if (!must_attach_again_) return;
  duckdb_.execute("use memory; detach database if exists lake");
  attach_visible_tables(Access::write);
  must_attach_again_ = false;
}

void Lake::read_as_of(std::int64_t snapshot) {
  duckdb_.execute("detach lake");
  attach(data_path_, Access::read, fmt::format(", snapshot_version {}", snapshot));
}

void Lake::attach(const fs::path& data_path, Access access, const std::string& options) {
  configure_object_store(duckdb_, data_path);
  // DuckLake has no upper limit on the wait between retries of a commit, so the wait must not grow.
  duckdb_.execute(
      "set ducklake_max_retry_count = 2000; set ducklake_retry_backoff = 1; set ducklake_retry_wait_ms = 10");
  std::string catalog = catalog_.text;
  if (visible_) catalog += " application_name=" + quote_literal(visible_->application_name());
  // Without meta_schema, DuckDB would read the columns of every table in the database.
  duckdb_.execute(
      fmt::format("attach {0} as lake (metadata_schema '{1}', meta_schema '{1}', data_path {2}, "
                  "override_data_path true, {3}{4}{5})",
                  quote_literal("ducklake:postgres:" + catalog),
                  visible_ ? catalog_views_schema : catalog_schema, quote_literal((data_path / "").string()),
                  access == Access::read ? "read_only" : "data_inlining_row_limit 0",
                  visible_ ? ", create_if_not_exists false" : "", options));
  if (!visible_) return;
  // DuckDB resets a connection after each transaction, and PgBouncer then forgets its name. This statement
  // runs before the next. It must return a row, or DuckDB takes the connection for broken.
  duckdb_.execute(fmt::format(
      "call postgres_configure_pool(catalog_name => '__ducklake_metadata_lake', health_check_query => {})",
      quote_literal(
          fmt::format("select set_config('application_name', '{}', false)", visible_->application_name()))));
}

void Lake::commit(const std::string& message, const LakeCommitExtraInfo& info,
                  const std::vector<fs::path>& folders, const std::function<void()>& write) {
  if (!std::exchange(has_limited_row_groups_, true)) limit_row_group_size(duckdb_);
  const auto began = fs::file_time_type::clock::now() - 2s;  // File times may be coarse.
  // A change of definitions is quick to make and slow to commit again, so it starts from the newest snapshot.
  // Files may take long to write, and no other loader must wait for that.
  std::optional<CommitTurn> turn;
  if (folders.empty() && info.step == "schema") turn.emplace(control_, info.run);
  DuckDbTransaction transaction{duckdb_};
  duckdb_.execute(fmt::format("call lake.set_commit_message('freshet', {}, extra_info => {})",
                              quote_literal(message), quote_literal(to_json(info))));
  write();
  for (const fs::path& folder : folders) flush_new_files(data_path_ / folder, data_path_, began);
  try {
    const FileDeletionGuard keep_files_if_the_commit_fails{duckdb_, data_path_};
    transaction.commit();
  } catch (const QueryError& error) {
    throw QueryError{"the commit failed: " +
                     explain_object_store_commit_error(without_sql_statement(error.what()))};
  }
  if (info.step != "schema") record_newest_snapshot();
}

}  // namespace freshet::loader
