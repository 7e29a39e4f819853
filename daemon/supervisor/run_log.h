// A run's log file, logs/<load>/<run>.log in the state folder. It has the command's standard output and
// error, with secrets removed. A log over its limit keeps its start and its end, because the last lines
// explain a failure.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "database/database.h"
#include "os/file.h"
#include "planner/run.h"
#include "supervisor/redactor.h"

namespace freshet {

// Of the file $FRESHET_OUTPUT. If a supervisor dies and leaves one behind, it is pruned like a log.
inline constexpr const char* output_file_extension = ".jsonl";

fs::path log_path(const fs::path& state_dir, const LoadName& load, RunId run);

// The same for any run that has started. The file is on the run's own host.
fs::path log_path(Database& database, RunId run);

// Never throws: a full disk must not stop a load, nor lose its outcome. `problem` says what went wrong.
class RunLog {
 public:
  enum class OpenMode { truncate, append };
  RunLog(const fs::path& path, std::size_t max_bytes, OpenMode start = OpenMode::truncate);

  void hide(const std::vector<std::string>& secrets);
  void append(std::string_view output);

  // Adds a line from the supervisor itself.
  void note(std::string_view message);

  // Writes the end of an output that went over the cap.
  void finish();

  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  void keep_unsearched_output();
  void keep(std::string_view bytes);
  void write(std::string_view bytes);

  FileDescriptor file_;
  Redactor redactor_;
  std::size_t tail_limit_;
  std::size_t head_room_;
  std::string tail_;
  // The newest output after the head is full. Most of it is thrown away, so secrets are removed only at the
  // end.
  std::string unsearched_;
  bool is_unsearched_cut_ = false;
  std::size_t overflow_ = 0;
  bool at_line_start_ = true;
  std::string problem_;
};

// Deletes the logs that were last written more than `kept` ago, unless their run is still going.
void prune_logs(const fs::path& state_dir, Duration kept);

}  // namespace freshet
