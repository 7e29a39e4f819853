// The files of one config, as text: read from a folder, or from the control database.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "contract/load_name.h"
#include "contract/source_file.h"

namespace freshet {

struct Sources {
  std::filesystem::path folder;  // As the user wrote it. Empty for a stored config.
  SourceFile scheduler;
  std::map<LoadName, SourceFile> load_files;
  bool load_files_required = false;

  [[nodiscard]] const SourceFile* find(const std::string& file_name) const;

  // SHA-256, in hex, of every file's name and text.
  [[nodiscard]] std::string hash() const;
};

// `path` is a config folder, or a scheduler file, in which case load files are read but not required.
// Whatever cannot be read becomes an unreadable file, to be reported with the other problems.
Sources read_sources(const std::filesystem::path& path);

// The folder that `path` is, or is in.
std::filesystem::path config_folder(const std::filesystem::path& path);

}  // namespace freshet
