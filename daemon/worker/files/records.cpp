#include "worker/files/records.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "contract/spelling.h"

namespace freshet::worker {

std::vector<SampleRow> sample_of(const Records& records) {
  constexpr std::size_t enough = 300;
  std::vector<SampleRow> rows;
  Bookmark start;
  Record record;
  for (Block block; rows.size() < 3 && !(block = records.read_block(start)).bytes.empty();) {
    while (rows.size() < enough && records.next(block, record)) {
      if (is_blank(record)) continue;
      rows.push_back({record.line});
      for (const Cell& cell : record.cells) rows.back().cells.emplace_back(trim(cell.text));
    }
  }
  return rows;
}

bool is_blank(const Record& record) {
  return record.problem.empty() && std::ranges::all_of(record.cells, [](const Cell& cell) {
           // The last is what DOS ends a file with.
           return cell.text.find_first_not_of(" \t\x1A") == std::string_view::npos;
         });
}

std::string read_at(const fs::path& path, std::int64_t offset, std::size_t count) {
  const Descriptor file = open_file(path, O_RDONLY);
  std::string bytes(count, '\0');
  std::size_t filled = 0;
  for (ssize_t got = 1; got > 0 && filled < count; filled += static_cast<std::size_t>(got)) {
    got = ::pread(file.get(), bytes.data() + filled, count - filled,
                  offset + static_cast<std::int64_t>(filled));
    if (got < 0) throw_errno("cannot read " + path.string());
  }
  bytes.resize(filled);
  return bytes;
}

}  // namespace freshet::worker
