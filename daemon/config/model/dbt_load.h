// A load file's `dbt:`: a project that the user's own dbt builds.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/model/secrets.h"

namespace freshet {

struct DbtLoad {
  std::string project;  // From the config folder.
  std::vector<std::string> select;
  std::string command = "build";
  std::string program = "dbt";
  std::string target;
  std::string profiles_dir;      // Empty for the profile that freshet writes, which attaches the lake.
  std::string schema = "marts";  // Of that profile.
  std::map<std::string, TextWithSecrets> environment;
};

}  // namespace freshet
