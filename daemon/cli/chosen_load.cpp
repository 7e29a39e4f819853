#include "cli/chosen_load.h"

#include <fmt/core.h>

#include "cli/diagnostics_output.h"
#include "contract/load_file.h"
#include "contract/spelling.h"
#include "control/daemons.h"

namespace freshet::cli {

Sources read_chosen_folder(const HostSettings& host, ControlSession* session) {
  return read_sources(existing_path(
      host.config_path(session != nullptr ? config_path_on_this_host(session->database()) : std::nullopt)));
}

const SourceFile& load_file_of(const Sources& sources, const LoadName& name) {
  if (const auto file = sources.load_files.find(name); file != sources.load_files.end()) return file->second;
  std::vector<LoadName> known;
  for (const auto& [other, file] : sources.load_files) known.push_back(other);
  throw no_such_load(name, known);
}

Load load_to_run(const Sources& sources, const Contract& contract, const LoadName& name) {
  const Load* scheduled = contract.find(name);
  if (scheduled != nullptr && !sources.load_files.contains(name))
    throw std::runtime_error{
        fmt::format("{0} has no load file, {1}.yml", name.text(), (sources.folder / name.text()).string())};
  const SourceFile& file = load_file_of(sources, name);
  Load load = scheduled != nullptr ? *scheduled : contract.defaults;
  load.name = name;
  Report report{file.name};
  read_load_file(file, load, report);
  if (report.failed()) refuse_file(sources, report);
  return load;
}

void refuse_file(const Sources& sources, Report& report) {
  Diagnostics diagnostics;
  report.move_into(diagnostics);
  print_errors(sources, diagnostics);
  throw std::runtime_error{(sources.folder / report.file()).string() + " is not valid"};
}

void require_entities(const Load& load, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (load.landing() == nullptr) throw std::invalid_argument{load.name.text() + " has no entities"};
    const std::vector<Entity>& entities = load.landing()->entities;
    if (std::ranges::count(entities, name, &Entity::name) > 0) continue;
    const auto nearest = nearest_spelling(name, entities, &Entity::name);
    throw std::invalid_argument{fmt::format("{} has no entity {}{}", load.name.text(), quote(name),
                                            nearest ? "; did you mean " + *nearest + "?" : "")};
  }
}

}  // namespace freshet::cli
