#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/lake_reports.h"
#include "cli/output/json_list.h"
#include "config/model/vault.h"
#include "text/messages.h"
#include "text/strings.h"
#include "web/records.h"

namespace freshet::cli {
namespace {

void print_tree(const std::vector<LineageStep>& steps) {
  fmt::print("{}\n", steps.front().table);
  for (const LineageStep& step : steps)
    fmt::print("{}<- {} (by {})\n", step.table == steps.front().table ? "  " : "       ",
               shorten(step.source), step.load);
}

// Mermaid takes any character as its number.
std::string mermaid_label(const std::string& text) {
  std::string label;
  for (const char c : text) {
    const bool is_plain = std::isalnum(static_cast<unsigned char>(c)) != 0 || c < 0 ||
                          std::string_view{" ._-/"}.find(c) != std::string_view::npos;
    label += is_plain ? std::string{c} : fmt::format("#{};", static_cast<int>(c));
  }
  return '"' + label + '"';
}

void print_mermaid(const std::vector<LineageStep>& steps) {
  std::map<std::string, std::size_t> numbers;
  const auto node = [&numbers](const std::string& identity, const std::string& text) {
    return fmt::format("n{}[{}]", numbers.try_emplace(identity, numbers.size()).first->second,
                       mermaid_label(text));
  };
  fmt::print("flowchart LR\n");
  for (const auto& [table, load, source, source_is_in_lake] : steps) {
    const std::string to = node(table, table);
    fmt::print("  {} -->|{}| {}\n",
               node(source_is_in_lake ? source : fmt::format("{} {}", load, source), source),
               mermaid_label(load), to);
  }
}

}  // namespace

void print_lineage(ControlSession& session, std::string name, const std::string& format) {
  // A satellite's views have its lineage.
  for (const std::string_view view : {"_current", "_history", ghost_view_suffix}) {
    if (name.ends_with(view) && name.find("sat_") != std::string::npos &&
        std::ranges::none_of(list_tables(session.database()), [&name](const CatalogTable& table) {
          return name == table.name || name == table.full_name();
        }))
      name.resize(name.size() - view.size());
  }
  const std::string table = find_table(session, name).full_name();
  const Lineage lineage = read_lineage(session.database());
  const auto found = lineage.find(lower_case(table));
  if (found == lineage.end())
    throw std::runtime_error{"no load lands " + table + ", so freshet does not know where it comes from"};
  const std::vector<LineageStep> steps = lineage_steps(lineage, found->second);
  if (format != "json") return format == "mermaid" ? print_mermaid(steps) : print_tree(steps);
  JsonListPrinter list;
  for (const LineageStep& step : steps) list.add(to_json_object(step));
  list.finish();
}

}  // namespace freshet::cli
