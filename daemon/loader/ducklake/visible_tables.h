// The tables of the lake that a run's DuckLake sees.
//
// DuckLake reads the definition of every table when it starts, and again after any load has created or
// altered one. So a landing attaches the catalog through views that show only the tables that it uses.
// freshet.prepare_catalog_views() makes the views, and they find the run by the session's application_name.
#pragma once

#include <set>
#include <string>
#include <utility>

#include "lake/landings.h"

namespace freshet::loader {

class VisibleTables {
 public:
  explicit VisibleTables(RunId run) : run_{run} {}

  // The table need not exist yet. Returns false if it was visible already.
  bool add(const std::string& schema, const std::string& table);
  // Tells the views. Returns false if they cannot be used, so that the whole catalog must be attached.
  [[nodiscard]] bool store(Database& database) const;
  [[nodiscard]] std::string application_name() const;

 private:
  RunId run_;
  std::set<std::pair<std::string, std::string>> names_;
};

}  // namespace freshet::loader
