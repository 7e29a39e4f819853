#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "contract/spelling.h"
#include "worker/files/formats.h"
#include "worker/sql_text.h"

namespace freshet::worker {
namespace {

constexpr std::size_t longest_title = 20;

std::size_t filled(const SampleRow& row) {
  return row.cells.size() - static_cast<std::size_t>(std::ranges::count(row.cells, ""));
}

std::ptrdiff_t first_filled(const SampleRow& row) {
  return std::ranges::find_if_not(row.cells, &std::string::empty) - row.cells.begin();
}

bool is_a_figure(const std::string& cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789+-.,:/ ") == std::string::npos;
}
bool is_all_words(const SampleRow& row) { return std::ranges::none_of(row.cells, is_a_figure); }

// Taking the header for a title would lose a row in silence, so it takes more than being narrow: a title is
// one cell at the left, or a comment, or stands apart from the table.
std::size_t find_header(const std::vector<SampleRow>& rows) {
  std::size_t header = 0;
  std::size_t widest_above = 0;
  bool are_titles = true;
  for (std::size_t row = 1; row < std::min(rows.size(), longest_title); ++row) {
    const SampleRow& above = rows[row - 1];
    const bool is_comment =
        above.cells.front().starts_with('#') && above.cells.size() != rows.back().cells.size();
    if (!is_comment) widest_above = std::max(widest_above, filled(above));
    are_titles =
        are_titles && (is_comment || (filled(above) == 1 && first_filled(above) <= first_filled(rows[row])));
    const bool stands_apart =
        rows[row].line > above.line + 1 && row + 1 < rows.size() &&
        filled(rows[row]) >= filled(rows[row + 1]) &&
        std::ranges::none_of(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(row),
                             [](const SampleRow& title) { return filled(title) > 2; });
    if (filled(rows[row]) > widest_above && (are_titles || stands_apart) &&
        !is_a_figure(rows[row].cells.front()))
      header = row;
  }
  return header;
}

// Another row that may as well be the header: a full row of words below groups or a title, or after a block
// that stands apart.
std::optional<std::size_t> find_rival(const std::vector<SampleRow>& rows, std::size_t header) {
  const SampleRow& chosen = rows[header];
  for (std::size_t row = header + 1; row + 1 < std::min(rows.size(), header + 6); ++row) {
    if (!is_all_words(rows[row])) continue;
    const bool heads_figures = !is_all_words(rows[row + 1]);
    // One gap at the left is the index that pandas writes.
    const bool fills_gaps = row == header + 1 &&
                            filled(chosen) + (chosen.cells.front().empty() ? 1 : 0) < filled(rows[row]) &&
                            (heads_figures || !is_all_words(chosen) || chosen.cells.front().ends_with(':'));
    const bool follows_a_block = rows[row].line > rows[row - 1].line + 1 && row > header + 1 &&
                                 filled(chosen) == 2 && heads_figures &&
                                 is_a_figure(rows[row + 1].cells.front()) &&
                                 !is_a_figure(rows[row - 1].cells.front()) && rows[row].cells != chosen.cells;
    if (fills_gaps || follows_a_block) return row;
  }
  return std::nullopt;
}

std::string on_one_line(std::string name) {
  std::ranges::replace(name, '\n', ' ');
  return name;
}

}  // namespace

void read_heading(Sheet& sheet, const FileOptions& options) {
  std::vector<SampleRow> rows = sample_of(*sheet.records);
  std::erase_if(rows, [&](const SampleRow& row) { return row.line <= options.skip_rows.value_or(0); });
  if (rows.empty()) throw BadFile{"it is empty, with not even a header"};
  const std::size_t header = options.skip_rows ? 0 : find_header(rows);
  if (const auto rival = options.skip_rows ? std::nullopt : find_rival(rows, header))
    throw BadFile{fmt::format(
        "either of two rows may be its header; skip_rows: {} makes line {} the header, and {} line {}",
        rows[*rival].line - 1, rows[*rival].line, rows[header].line - 1, rows[header].line)};
  if (header > 0)
    sheet.remark =
        fmt::format("its header is taken to be line {}; skip_rows: can say otherwise", rows[header].line);
  sheet.header_line = rows[header].line;
  sheet.header = rows[header].cells;
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(header) + 1);

  // Some programs end each row with a separator, and some only the header.
  std::vector<std::string> names = sheet.header;
  const auto have = [&rows](std::size_t count) {
    return std::ranges::all_of(rows, [count](const SampleRow& row) { return row.cells.size() == count; });
  };
  if (rows.size() > 1 && have(names.size() + 1) &&
      std::ranges::all_of(rows, [](const SampleRow& row) { return row.cells.back().empty(); }))
    names.emplace_back();
  if (!rows.empty() && names.back().empty() && have(names.size() - 1)) names.pop_back();
  for (const SampleRow& row : rows)
    names.resize(std::max(names.size(), sheet.has_every_cell ? 0 : row.cells.size()));
  if (names.size() > most_columns)
    throw BadFile{fmt::format("it has more than the limit of {} columns", most_columns)};

  std::set<std::string> taken;
  for (std::size_t place = 0; place < names.size(); ++place) {
    const bool has_values = std::ranges::any_of(rows, [place](const SampleRow& row) {
      return place < row.cells.size() && !row.cells[place].empty();
    });
    const std::string name =
        names[place].empty() && has_values ? fmt::format("column_{}", place + 1) : on_one_line(names[place]);
    std::string distinct = name;
    for (int copy = 2; !name.empty() && !taken.insert(lower_case(distinct)).second; ++copy)
      distinct = fmt::format("{}_{}", name, copy);
    sheet.columns.push_back({distinct, "VARCHAR"});
  }
}

}  // namespace freshet::worker
