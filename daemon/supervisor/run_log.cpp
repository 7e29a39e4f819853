#include "supervisor/run_log.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "control/runs.h"
#include "supervisor/run_file.h"

namespace freshet {
namespace {

constexpr std::size_t longest_tail = std::size_t{1} << 20U;  // The tail is kept in the supervisor's memory.
constexpr std::size_t room_for_the_notice = 200;

}  // namespace

fs::path log_path(Database& database, RunId run) {
  const LogLocation location = log_location_of(database, run);
  return log_path(location.state_dir, location.load, run);
}

fs::path log_path(const fs::path& state_dir, const LoadName& load, RunId run) {
  return state_dir / "logs" / load.text() / (to_string(run) + ".log");
}

RunLog::RunLog(const fs::path& path, std::size_t max_bytes, OpenMode start)
    : tail_limit_{std::min(max_bytes / 4, longest_tail)},
      head_room_{max_bytes - tail_limit_ - room_for_the_notice} {
  try {
    fs::create_directories(path.parent_path());
    file_ = open_file(path, O_WRONLY | O_CREAT | (start == OpenMode::truncate ? O_TRUNC : O_APPEND));
  } catch (const std::system_error& error) {
    problem_ = error.code().message();
  }
}

void RunLog::hide(const std::vector<std::string>& secrets) {
  keep_unsearched_output();
  keep(redactor_.finish());
  redactor_ = Redactor{secrets};
}

void RunLog::append(std::string_view output) {
  if (head_room_ > 0) return keep(redactor_.feed(output));
  unsearched_ += output;
  const std::size_t needed = tail_limit_ + redactor_.longest_secret();
  if (unsearched_.size() <= 2 * needed) return;
  overflow_ += unsearched_.size() - needed;
  unsearched_.erase(0, unsearched_.size() - needed);
  is_unsearched_cut_ = true;
}

void RunLog::keep_unsearched_output() {
  std::string_view output = unsearched_;
  if (std::exchange(is_unsearched_cut_, false)) {
    // The cut may have split a secret, whose end would not be recognised. So the first bytes are left out
    // too.
    overflow_ += redactor_.finish().size();
    overflow_ += redactor_.feed(output.substr(0, redactor_.longest_secret())).size();
    output.remove_prefix(redactor_.longest_secret());
    tail_.clear();
  }
  keep(redactor_.feed(output));
  unsearched_.clear();
}

void RunLog::note(std::string_view message) {
  keep_unsearched_output();
  keep(fmt::format("{}freshet: {}\n", at_line_start_ ? "" : "\n", message));
}

void RunLog::finish() {
  keep_unsearched_output();
  keep(redactor_.finish());
  tail_.erase(0, tail_.size() - std::min(tail_.size(), tail_limit_));
  if (overflow_ > tail_.size()) {
    write(fmt::format("\nfreshet: {} bytes are left out here, as the log is over max_log_mb\n",
                      overflow_ - tail_.size()));
  }
  write(tail_);
}

void RunLog::keep(std::string_view bytes) {
  if (bytes.empty()) return;
  at_line_start_ = bytes.ends_with('\n');
  const std::string_view head = bytes.substr(0, head_room_);
  write(head);
  head_room_ -= head.size();
  overflow_ += bytes.size() - head.size();
  tail_ += bytes.substr(head.size());
  if (tail_.size() > 2 * tail_limit_) tail_.erase(0, tail_.size() - tail_limit_);
}

void RunLog::write(std::string_view bytes) {
  try {
    if (file_) write_all(file_, bytes);
  } catch (const std::system_error& error) {
    problem_ = error.code().message();
  }
}

void prune_logs(const fs::path& state_dir, Duration kept) {
  std::set<fs::path> in_use;
  for (const RunIdAndToken run : RunStateFile::list(state_dir)) in_use.insert(to_string(run.id));
  const auto cutoff = fs::file_time_type::clock::now() - kept;
  std::error_code gone;  // Another daemon may be pruning too.
  for (const auto& load : fs::directory_iterator{state_dir / "logs", gone}) {
    for (const auto& log : fs::directory_iterator{load, gone}) {
      const bool ours =
          (log.path().extension() == ".log" || log.path().extension() == output_file_extension) &&
          !in_use.contains(log.path().stem());
      if (ours && log.last_write_time(gone) < cutoff) fs::remove(log, gone);
    }
  }
}

}  // namespace freshet
