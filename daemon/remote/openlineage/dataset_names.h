// The names under which other tools know a table: OpenLineage's pair of a namespace and a name.
#pragma once

#include <string>

#include "config/model/load.h"
#include "os/file.h"

namespace freshet::remote {

struct DatasetName {
  std::string name_space;
  std::string name;

  auto operator<=>(const DatasetName&) const = default;
};

class DatasetNamer {
 public:
  DatasetNamer(std::string job_namespace, fs::path config_folder)
      : job_namespace_{std::move(job_namespace)}, config_folder_{std::move(config_folder)} {}

  [[nodiscard]] DatasetName in_lake(const std::string& table) const;

  // What an entity reads, or a declared output. Of the connection's address, only the host, the port and the
  // database of PostgreSQL and MySQL are used. Other addresses may hold a credential in any part.
  [[nodiscard]] DatasetName on_connection(const LoadName& load, const Connection& connection,
                                          const Entity& entity) const;

  // A table whose place freshet does not know, or must not tell.
  [[nodiscard]] DatasetName of_load(const LoadName& load, const std::string& table) const;

 private:
  std::string job_namespace_;
  fs::path config_folder_;
};

}  // namespace freshet::remote
