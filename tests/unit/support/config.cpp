#include "support/config.h"

namespace freshet {
namespace {

std::string all_problems(const Compiled& compiled) {
  std::string text;
  for (const Diagnostic& problem : compiled.diagnostics)
    text += headline(problem) + " = " + problem.suggestion + "\n";
  return text;
}

}  // namespace

Compiled compile_text(const std::string& scheduler, const std::map<std::string, std::string>& load_files) {
  Sources sources{.scheduler = decode_source("_Scheduler.yml", scheduler)};
  for (const auto& [load, text] : load_files)
    sources.load_files.emplace(load, decode_source(load + ".yml", text));
  return compile(sources, utc("2027-01-01"));
}

std::string with_load(const Lines& keys, const std::string& settings) {
  std::string text = "timezone: UTC\nloads:\n  - domain: Sales\n    source: Orders\n";
  for (const std::string& key : keys) text += "    " + key + "\n";
  return text + settings + "\n";
}

std::string with_loads(const Lines& loads, const std::string& settings) {
  std::string text = "timezone: UTC\nloads:\n";
  for (const std::string& load : loads) text += "  - {domain: A, " + load + "}\n";
  return text + settings + "\n";
}

std::string daily(const std::string& name, const std::string& time, const std::string& more) {
  return "source: " + name + ", schedule: {type: daily, local_time: " + time + "}" +
         (more.empty() ? "" : ", " + more);
}

Contract valid(const std::string& scheduler, const std::map<std::string, std::string>& load_files) {
  const Compiled compiled = compile_text(scheduler, load_files);
  REQUIRE_MESSAGE(!has_errors(compiled.diagnostics), all_problems(compiled));
  return compiled.contract.value();
}

std::string only_problem(const Compiled& compiled) {
  REQUIRE_MESSAGE(compiled.diagnostics.size() == 1, all_problems(compiled));
  return all_problems(compiled);
}

std::string only_problem(const std::string& scheduler) { return only_problem(compile_text(scheduler)); }

}  // namespace freshet
