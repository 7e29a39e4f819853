// One pass over the rows of several files, by as many threads as DuckDB gives it.
#pragma once

#include <mutex>

#include "worker/files/records.h"
#include "worker/sources/source.h"
#include "worker/sources/table_function.h"

namespace freshet::worker {

struct BadRow {
  std::string file;
  std::int64_t line = 0;
  std::string reason;
  std::string text;
};

using NamedSheets = std::vector<std::pair<std::string, const Sheet*>>;

class SheetScan {
 public:
  SheetScan(const Request& request, NamedSheets sheets) : request_{request}, sheets_{std::move(sheets)} {}

  // For one thread.
  TableFunction::Fill start();

  // Unless the entity has a quarantine, the first is thrown.
  std::vector<BadRow> take_bad_rows() { return std::move(bad_rows_); }

 private:
  class Hand;

  // With the place of its sheet. It has no bytes when all are read.
  std::pair<std::size_t, Block> next_block();
  void reject(BadRow row);

  const Request& request_;
  NamedSheets sheets_;
  std::mutex mutex_;
  std::size_t sheet_ = 0;
  Bookmark bookmark_;
  std::vector<BadRow> bad_rows_;
};

}  // namespace freshet::worker
