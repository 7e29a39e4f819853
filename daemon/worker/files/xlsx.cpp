#include <fmt/core.h>

#include <charconv>
#include <map>

#include "contract/spelling.h"
#include "worker/files/formats.h"
#include "worker/files/spooled_records.h"
#include "worker/files/xlsx_numbers.h"
#include "worker/files/xlsx_package.h"
#include "worker/sql_text.h"

namespace freshet::worker {
namespace {

std::size_t index_in(std::string_view text) {
  std::size_t index = 0;
  std::from_chars(text.begin(), text.end(), index);
  return index;
}

// XML has no room for control characters, so Excel writes _x000D_.
std::string with_controls(std::string text) {
  for (std::size_t at = text.find("_x00"); at != std::string::npos && at + 6 < text.size();
       at = text.find("_x00", at + 1)) {
    unsigned code = 0;
    if (std::from_chars(&text[at + 4], &text[at + 6], code, 16).ptr == &text[at + 6] && text[at + 6] == '_' &&
        code < 0x80)
      text.replace(at, 7, code == '\r' ? 0 : 1, static_cast<char>(code));
  }
  return text;
}

// The text of a cell may come in runs, among which are hints on how to say it.
struct RichText {
  std::string text;
  bool in_a_hint = false;

  void start(std::string_view name) { in_a_hint = in_a_hint || name == "rPh"; }
  void end(std::string_view name, const std::string& run) {
    in_a_hint = in_a_hint && name != "rPh";
    if (name == "t" && !in_a_hint) text += run;
  }
  std::string take() { return with_controls(std::exchange(text, {})); }
};

class Workbook {
 public:
  struct Tab {
    std::string name;
    std::string part;
    bool is_hidden = false;
  };

  explicit Workbook(const fs::path& path) : package_{path} {
    std::map<std::string, std::string, std::less<>> parts;
    package_.read("xl/_rels/workbook.xml.rels", [&](const XmlElement& link) {
      const std::string target{link["Target"]};
      const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
      if (link["Type"].ends_with("/worksheet")) parts.emplace(link["Id"], part);
      if (link["Type"].ends_with("/sharedStrings")) read_strings(part);
      if (link["Type"].ends_with("/styles")) read_styles(part);
    });
    package_.read("xl/workbook.xml", [&](const XmlElement& element) {
      if (element.name == "workbookPr")
        counts_from_1904_ = element["date1904"] == "1" || element["date1904"] == "true";
      if (const auto part = parts.find(element["id"]); element.name == "sheet" && part != parts.end())
        tabs_.push_back(
            {std::string{element["name"]}, part->second, lower_case(element["state"]).ends_with("hidden")});
    });
  }

  [[nodiscard]] const std::vector<Tab>& tabs() const { return tabs_; }

  std::unique_ptr<Records> read(const Tab& tab, const fs::path& spool) {
    auto records = std::make_unique<SpooledRecords>(spool);
    line_ = 0;
    package_.read(
        tab.part, [this](const XmlElement& element) { start(element); },
        [&](std::string_view name, const std::string& text) {
          inline_.end(name, text);
          if (name == "v") stored_ = text;
          if (name == "c") end_cell();
          if (name == "row") end_row(*records);
        });
    records->finish();
    return records;
  }

 private:
  void read_strings(const std::string& part) {
    RichText rich;
    package_.read(
        part, [&](const XmlElement& element) { rich.start(element.name); },
        [&](std::string_view name, const std::string& text) {
          rich.end(name, text);
          if (name == "si") strings_.push_back(rich.take());
        });
  }

  void read_styles(const std::string& part) {
    std::map<std::size_t, std::string> codes;
    bool of_cells = false;
    package_.read(
        part,
        [&](const XmlElement& element) {
          const std::size_t id = index_in(element["numFmtId"]);
          of_cells = of_cells || element.name == "cellXfs";
          if (element.name == "numFmt") codes.emplace(id, element["formatCode"]);
          if (element.name == "xf" && of_cells)
            formats_.push_back(number_format(static_cast<int>(id), codes[id]));
        },
        [&](std::string_view name, const std::string& /*text*/) {
          of_cells = of_cells && name != "cellXfs";
        });
  }

  void start(const XmlElement& element) {
    inline_.start(element.name);
    has_formula_ = has_formula_ || element.name == "f";
    if (element.name == "row") {
      line_ = element["r"].empty() ? line_ + 1 : static_cast<std::int64_t>(index_in(element["r"]));
      column_ = 0;
    } else if (element.name == "c") {
      const std::string_view letters =
          element["r"].substr(0, std::min<std::size_t>(element["r"].find_first_of("0123456789"), 4));
      column_ = letters.empty() ? column_ + 1 : 0;
      for (const char letter : letters) column_ = column_ * 26 + static_cast<std::size_t>(letter & 31);
      type_ = element["t"];
      style_ = index_in(element["s"]);
      stored_.clear();
      has_formula_ = false;
    }
  }

  void end_cell() {
    std::pair<Cell::Kind, std::string> cell{Cell::Kind::text, with_controls(stored_)};
    if (type_ == "inlineStr") {
      cell.second = inline_.take();
    } else if (stored_.empty()) {
      if (has_formula_ && type_ != "str")
        problem_ = "a formula has never been worked out; open the workbook and save it";
    } else if (type_ == "s") {
      if (index_in(stored_) >= strings_.size())
        throw BadFile{"it is corrupt: a cell names a text that it does not have"};
      cell.second = strings_[index_in(stored_)];
    } else if (type_ == "b") {
      cell.second = stored_ == "0" ? "false" : "true";
    } else if (type_.empty() || type_ == "n") {
      cell = {Cell::Kind::number,
              shown_number(stored_, style_ < formats_.size() ? formats_[style_] : NumberFormat{},
                           counts_from_1904_)};
    }
    if (cell.second.empty()) return;
    if (column_ == 0 || column_ > most_columns)
      throw BadFile{fmt::format("it has more than the limit of {} columns", most_columns)};
    row_.resize(std::max(row_.size(), column_));
    row_[column_ - 1] = std::move(cell);
  }

  void end_row(SpooledRecords& records) {
    Record record{.line = line_, .problem = std::exchange(problem_, "")};
    for (const auto& [kind, text] : row_) record.cells.push_back({kind, text});
    if (record.cells.empty()) record.cells.emplace_back();
    records.add(record);
    row_.clear();
  }

  XlsxPackage package_;
  std::vector<Tab> tabs_;
  std::vector<std::string> strings_;
  std::vector<NumberFormat> formats_;
  bool counts_from_1904_ = false;

  std::int64_t line_ = 0;
  std::vector<std::pair<Cell::Kind, std::string>> row_;
  std::string_view problem_;
  std::size_t column_ = 0;  // From 1.
  std::string type_;
  std::size_t style_ = 0;
  std::string stored_;
  RichText inline_;
  bool has_formula_ = false;
};

// 2 for a table, 1 for a list or a note, and 0 for nothing.
int likeness_to_a_table(const Records& records) {
  const std::vector<SampleRow> rows = sample_of(records);
  const auto wide = std::ranges::count_if(rows, [](const SampleRow& row) {
    return std::ssize(row.cells) - std::ranges::count(row.cells, "") > 1;
  });
  // On a quiet day a table has only its header, and another sheet must not land in its place.
  return wide > 1 || (wide == 1 && rows.size() == 1) ? 2 : (rows.empty() ? 0 : 1);
}

}  // namespace

Sheet open_xlsx(const fs::path& path, const FileOptions& options, const fs::path& scratch) {
  Workbook workbook{path};
  Sheet sheet;
  std::string chosen;
  std::vector<std::string> names;
  int best = -1;
  for (const Workbook::Tab& tab : workbook.tabs()) {
    if (options.sheet.empty() && tab.is_hidden) continue;
    names.push_back(quote(tab.name));
    if (best == 2 || !(options.sheet.empty() || lower_case(tab.name) == lower_case(options.sheet))) continue;
    auto records = workbook.read(tab, fmt::format("{}-sheet-{}", scratch.string(), names.size()));
    if (const int likeness = likeness_to_a_table(*records); likeness > best) {
      best = likeness;
      chosen = names.back();
      sheet.records = std::move(records);
    }
  }
  const std::string all = each(names, ", ", std::identity{});
  if (!sheet.records) throw BadFile{fmt::format("it has no sheet {}, only {}", quote(options.sheet), all)};
  read_heading(sheet, options);
  if (options.sheet.empty() && names.size() > 1)
    sheet.remark = fmt::format("of its sheets {}, only {} is read; sheet: names another", all, chosen);
  return sheet;
}

}  // namespace freshet::worker
