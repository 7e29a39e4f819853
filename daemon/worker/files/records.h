// A file as rows of cells, whatever its format. It is read in blocks, so that several threads can share it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "worker/files/unpacking.h"
#include "worker/sources/column.h"

namespace freshet::worker {

inline constexpr std::size_t longest_record = std::size_t{16} << 20U;
inline constexpr std::size_t most_columns = 4'000;
inline constexpr std::size_t usual_block = std::size_t{1} << 19U;

struct Cell {
  // A number is one that its format marks as such, so its point is surely a decimal point.
  enum class Kind : char { null, text, number };

  Kind kind = Kind::null;
  std::string_view text;
};

// It lasts until the next is read.
struct Record {
  std::int64_t line = 0;
  std::vector<Cell> cells;
  std::string_view problem;  // Why it cannot be taken as a row.
  std::string_view text;     // As the file has it, where that is at hand.
  bool is_cut_off = false;   // The file ends in it, with no line end.
};

struct Block {
  std::string bytes;  // Whole records.
  std::int64_t line = 1;
  std::size_t at = 0;
  std::string rewritten;  // For cells that are not in `bytes` as they are.
};

struct Bookmark {
  std::int64_t offset = 0;
  std::int64_t line = 1;
};

class Records {
 public:
  Records() = default;
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  virtual ~Records() = default;

  // Has no bytes at the end of the file.
  virtual Block read_block(Bookmark& bookmark) const = 0;
  virtual bool next(Block& block, Record& record) const = 0;
};

// The first that are not blank, as texts.
struct SampleRow {
  std::int64_t line = 0;
  std::vector<std::string> cells;
};
std::vector<SampleRow> sample_of(const Records& records);

bool is_blank(const Record& record);

struct Sheet {
  std::unique_ptr<Records> records;
  std::vector<SourceColumn> columns;  // One for each cell. A column that is empty has no name.
  std::int64_t header_line = 0;       // 0 for JSON, which has no header and no blank rows.
  std::vector<std::string> header;    // As it is written.
  bool has_every_cell = false;        // Then a row with more or fewer is bad.
  std::string remark;                 // On a choice that was made for the user.
};

std::string read_at(const fs::path& path, std::int64_t offset, std::size_t count);

}  // namespace freshet::worker
