#include "worker/files/sheet_scan.h"

#include <fmt/core.h>

#include <algorithm>

#include "contract/source_file.h"
#include "contract/spelling.h"
#include "worker/failure.h"
#include "worker/files/typed_cell.h"
#include "worker/sql_text.h"

namespace freshet::worker {
namespace {

constexpr std::size_t absent = std::string::npos;

// As where files have been joined end to end.
bool repeats_the_header(const Record& record, const std::vector<std::string>& header) {
  const auto is_the_same = [&](std::size_t place) {
    std::string_view text = record.cells[place].text;
    if (text.size() < header[place].size() || text.size() > header[place].size() + 8) return false;
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    return std::ranges::equal(trim(text), header[place],
                              [](char a, char b) { return (a | ' ') == (b | ' '); });
  };
  if (header.size() < 2 || record.cells.size() != header.size()) return false;
  std::size_t place = 0;
  while (place < header.size() && is_the_same(place)) ++place;
  return place == header.size();
}

// "Total" in its first cell that is filled, and then only figures and blanks.
bool looks_like_totals(const Record& record) {
  const auto label = std::ranges::find_if(record.cells, [](const Cell& cell) { return !cell.text.empty(); });
  if (label == record.cells.end() || label->text.size() < 5 || label->text.size() > 16 ||
      std::string_view{"tTgGsS "}.find(label->text.front()) == std::string_view::npos)
    return false;
  std::string word = lower_case(trim(label->text));
  if (word.ends_with(':')) word.pop_back();
  constexpr std::array words{"total",         "totals",   "totales", "grand total",
                             "total general", "subtotal", "summe",   "gesamt"};
  return record.cells.size() > 1 && std::ranges::count(words, word) > 0 &&
         std::all_of(label + 1, record.cells.end(), [](const Cell& cell) {
           return std::ranges::none_of(cell.text, [](unsigned char c) { return std::isalpha(c) != 0; });
         });
}

}  // namespace

class SheetScan::Hand {
 public:
  explicit Hand(SheetScan& scan) : scan_{scan}, columns_{scan.request_.columns}, values_(columns_.size()) {
    for (const Column& column : columns_)
      readers_.emplace_back(column.type, scan.request_.entity.files.value());
  }

  void operator()(Chunk& chunk) {
    try {
      while (!chunk.is_full() && next_record()) {
        if (const std::string problem = read_row(); !problem.empty()) {
          scan_.reject({*name_, record_.line, problem, text_of_row()});
          continue;
        }
        for (std::size_t column = 0; column < values_.size(); ++column) chunk.put(column, values_[column]);
        chunk.end_row();
      }
    } catch (const BadFile& error) {
      throw bad_data(*name_ + ": " + error.what());
    }
  }

 private:
  bool next_record() {
    for (;;) {
      if (sheet_ == nullptr || !sheet_->records->next(block_, record_)) {
        std::size_t place = 0;
        std::tie(place, block_) = scan_.next_block();
        if (block_.bytes.empty()) return false;
        turn_to(scan_.sheets_[place].first, *scan_.sheets_[place].second);
      } else if (sheet_->header_line == 0 ||
                 (record_.line > sheet_->header_line && !is_blank(record_) &&
                  !repeats_the_header(record_, sheet_->header) && !is_skipped_as_totals())) {
        return true;
      }
    }
  }

  // Landed, it would double every sum; left out, a customer of that name would be lost. Only the owner knows.
  [[nodiscard]] bool is_skipped_as_totals() const {
    const auto choice = scan_.request_.entity.files.value().total_rows;
    if (choice == FileOptions::Totals::keep || !looks_like_totals(record_)) return false;
    if (choice) return true;
    throw bad_configuration(fmt::format(
        "{}, line {}: this looks like a row of totals; say total_rows: skip, or keep", *name_, record_.line));
  }

  void turn_to(const std::string& name, const Sheet& sheet) {
    name_ = &name;
    if (std::exchange(sheet_, &sheet) == &sheet) return;
    std::map<std::string, std::size_t> places;
    unnamed_.clear();
    for (std::size_t place = 0; place < sheet.columns.size(); ++place) {
      places.emplace(lower_case(sheet.columns[place].name), place);
      if (sheet.columns[place].name.empty()) unnamed_.push_back(place);
    }
    cells_.clear();
    for (const Column& column : columns_) {
      const auto found = places.find(lower_case(column.source.name));
      cells_.push_back(found == places.end() ? absent : found->second);
    }
  }

  // Returns what is wrong with it; empty if nothing is.
  std::string read_row() {
    const std::vector<Cell>& cells = record_.cells;
    const std::size_t width = sheet_->columns.size();
    if (!record_.problem.empty()) return std::string{record_.problem};
    if (sheet_->has_every_cell && cells.size() < width && record_.is_cut_off)
      throw BadFile{fmt::format("it is cut off in line {}", record_.line)};
    if (cells.size() > width || (sheet_->has_every_cell && cells.size() < width))
      return fmt::format("it has {}, and the header on line {} has {}", count_of(cells.size(), "cell"),
                         sheet_->header_line, width);
    for (const std::size_t place : unnamed_) {
      if (place < cells.size() && !trim(cells[place].text).empty())
        return fmt::format("it has a value in column {}, which has no header", place + 1);
    }
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      const Cell cell = cells_[column] < cells.size() ? cells[cells_[column]] : Cell{};
      const auto holds = [&](const char* which) {
        return fmt::format("the column {} holds {}, which {}", columns_[column].name, quote(cell.text),
                           which);
      };
      try {
        values_[column] = cells_[column] == absent && columns_[column].name == file_column
                              ? std::optional<std::string_view>{*name_}
                              : readers_[column].read(cell);
      } catch (const UnfitCell& unfit) {
        return holds(unfit.what());
      } catch (const AmbiguousCell& doubt) {
        throw bad_configuration(fmt::format("{}, line {}: {}", *name_, record_.line, holds(doubt.what())));
      }
    }
    return "";
  }

  // Nothing where a column is excluded: in a row that is bad, any cell may be that column's.
  [[nodiscard]] std::string text_of_row() const {
    if (std::ranges::any_of(scan_.request_.entity.columns,
                            [](const auto& entry) { return entry.second.exclude; }))
      return "";
    const std::string text =
        record_.text.empty() ? each(record_.cells, ",", std::mem_fn(&Cell::text)) : std::string{record_.text};
    return as_text(text.substr(0, 2'000));
  }

  SheetScan& scan_;
  const std::vector<Column>& columns_;
  std::vector<CellReader> readers_;
  std::vector<std::optional<std::string_view>> values_;

  const std::string* name_ = nullptr;
  const Sheet* sheet_ = nullptr;
  std::vector<std::size_t> cells_;  // For each column, its place in the sheet.
  std::vector<std::size_t> unnamed_;
  Block block_;
  Record record_;
};

TableFunction::Fill SheetScan::start() { return Hand{*this}; }

std::pair<std::size_t, Block> SheetScan::next_block() {
  const std::scoped_lock lock{mutex_};
  for (; sheet_ < sheets_.size(); ++sheet_, bookmark_ = {}) {
    try {
      if (Block block = sheets_[sheet_].second->records->read_block(bookmark_); !block.bytes.empty())
        return {sheet_, std::move(block)};
    } catch (const BadFile& error) {
      throw bad_data(sheets_[sheet_].first + ": " + error.what());
    }
  }
  return {};
}

void SheetScan::reject(BadRow row) {
  const FileOptions& options = request_.entity.files.value();
  const auto where = [](const BadRow& bad) {
    return fmt::format("{}, line {}: {}", bad.file, bad.line, bad.reason);
  };
  if (!options.quarantine) throw bad_data(where(row) + "; bad_rows: quarantine sets such rows aside");
  const std::scoped_lock lock{mutex_};
  bad_rows_.push_back(std::move(row));
  if (std::ssize(bad_rows_) > options.max_bad_rows)
    throw bad_data(fmt::format("it has more bad rows than its max_bad_rows of {}, such as {}",
                               options.max_bad_rows, where(bad_rows_.front())));
}

}  // namespace freshet::worker
