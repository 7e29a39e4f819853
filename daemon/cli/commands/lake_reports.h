// The commands of `freshet lake` that the control database can answer alone.
#pragma once

#include "cli/command.h"
#include "cli/control_session.h"
#include "lake/catalog.h"

namespace freshet::cli {

// Throws if there is no lake yet.
const LakeIdentity& require_existing_lake(const ControlSession& session);

// By "schema.table", or by "table" where only one has that name. Throws with the nearest.
CatalogTable find_table(ControlSession& session, const std::string& name);

void print_attach_statements(ControlSession& session, bool for_writing);
void print_tables(const HostSettings& host, ControlSession& session, bool json);
// `format` is text, mermaid or json.
void print_lineage(ControlSession& session, const std::string& name, const std::string& format);
void print_table_history(ControlSession& session, const std::string& name, bool json);

}  // namespace freshet::cli
