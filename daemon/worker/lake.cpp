#include "worker/lake.h"

#include <fmt/core.h>

#include <future>

#include "worker/failure.h"
#include "worker/output.h"
#include "worker/sparing_files.h"
#include "worker/sql_text.h"

namespace freshet::worker {
namespace {

// DuckDB leaves that to the kernel, and after a power cut the catalog would name files that are empty.
void flush_new_files(const fs::path& folder, const fs::path& data_path, fs::file_time_type since) {
  if (!fs::exists(folder)) return;
  for (const auto& entry : fs::recursive_directory_iterator{folder}) {
    if (entry.last_write_time() >= since) flush_to_disk(entry);
  }
  for (fs::path parent = folder; parent.string().size() >= data_path.string().size();
       parent = parent.parent_path())
    flush_to_disk(parent);
}

// The message holds the whole statement, and so the least and greatest value of every column.
std::string without_the_statement(const std::string& message) {
  const std::size_t end = message.rfind("\": ");
  if (end == std::string::npos) return message;
  return message.substr(end + 3, message.find('\n', end) - end - 3);
}

}  // namespace

Lake::Lake(Duck& duck, Control& control, Use use)
    : duck_{duck}, catalog_{connection_string(control.address(), 30s)} {
  hide(catalog_.text);
  hide(settings_in(catalog_.text)["password"]);
  const auto identity = find_lake(control.get());
  exists_ = identity && identity->guarded;
  data_path_ = data_path_of(control.address(), identity);
  if (const std::string why = why_out_of_reach(control.address(), identity); !why.empty())
    throw std::runtime_error{why};

  bool attached = false;
  if (!exists_ && use == Use::write) {
    set_up_lake(control.get(), control.address(), [&](const fs::path& data_path) {
      attach(data_path, use);
      // Most of DuckLake's known wrong results involve rows that are kept in the catalog.
      duck_.execute(R"(
          call lake.set_option('data_inlining_row_limit', 0);
          call lake.set_option('parquet_row_group_size_bytes', '32MB');
          call lake.set_option('parquet_version', 2))");
      attached = true;
      say("created the lake in " + data_path.string());
    });
    data_path_ = data_path_of(control.address(), find_lake(control.get()));
    exists_ = true;
  }
  if (exists_ && !attached) attach(data_path_, use);
}

void Lake::attach(const fs::path& data_path, Use use) {
  // Each takes a sixth of a second.
  auto scanner =
      std::async(std::launch::async, [other = duck_.sibling()] { other->load("postgres_scanner"); });
  duck_.load("ducklake");
  scanner.get();
  // The wait between tries has no ceiling, so it must not grow.
  duck_.execute(
      "set ducklake_max_retry_count = 400; set ducklake_retry_backoff = 1; set ducklake_retry_wait_ms = 100");
  duck_.execute(fmt::format(
      "attach {} as lake (metadata_schema '{}', data_path {}, override_data_path true, {})",
      literal("ducklake:postgres:" + catalog_.text), catalog_schema, literal((data_path / "").string()),
      use == Use::read ? "read_only" : "data_inlining_row_limit 0"));
}

void Lake::commit(const std::string& message, const std::string& note, const fs::path& folder,
                  const std::function<void()>& write) {
  const auto began = fs::file_time_type::clock::now() - 2s;  // A file's time may be coarse.
  DuckTransaction transaction{duck_};
  duck_.execute(fmt::format("call lake.set_commit_message('freshet', {}, extra_info => {})", literal(message),
                            literal(note)));
  write();
  if (!folder.empty()) flush_new_files(folder, data_path_, began);
  try {
    const SparingFiles whatever_becomes_of_it{data_path_};
    transaction.commit();
  } catch (const DuckError& error) {
    throw DuckError{"the commit failed: " + without_the_statement(error.what())};
  }
}

std::string lake_table_name(const std::string& schema, const std::string& table) {
  return "lake." + identifier(schema) + "." + identifier(table);
}

}  // namespace freshet::worker
