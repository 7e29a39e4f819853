// What another program's DuckDB needs to attach the lake.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "database/address.h"

namespace freshet {

// The libpq settings with which `role` reaches the catalog. The daemon's own user and password are left out.
std::map<std::string, std::string> catalog_settings_for_role(const DatabaseAddress& address,
                                                             const std::string& role);

// For the role freshet_writer, in a run on this host.
struct WriterAttachment {
  std::string catalog;  // "ducklake:postgres:...", with the role's password.
  fs::path data_path;
  std::vector<std::string> extensions;
  std::map<std::string, std::string> settings;  // Of DuckDB, for a lake in an object store.
  std::vector<std::string> secrets;             // The parts of the above that no log may show.
  FileDescriptor socket_folder;  // Must stay open during the run, because `catalog` may name it.
};
WriterAttachment make_writer_attachment(const DatabaseAddress& address, const fs::path& data_path);

// The statements that attach the lake as `lake`.
std::string attach_statements(const WriterAttachment& attachment);

}  // namespace freshet
