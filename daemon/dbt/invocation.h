// How freshet starts dbt: its folder, its arguments, and the profile that attaches the lake.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/model/command.h"
#include "config/model/dbt_load.h"
#include "config/model/load_name.h"
#include "lake/attachment.h"
#include "os/host.h"

namespace freshet {

// dbt/LOAD in the state folder, to which dbt writes. Only a run that has the load's lock uses it.
class DbtWorkFolder {
 public:
  // Removes the artifacts of earlier runs, and keeps what lets dbt parse only the files that have changed.
  DbtWorkFolder(const fs::path& state_dir, const LoadName& load, const fs::path& project);

  [[nodiscard]] fs::path manifest() const { return path_ / "target/manifest.json"; }
  [[nodiscard]] fs::path run_results() const { return path_ / "target/run_results.json"; }
  [[nodiscard]] fs::path log() const { return path_ / "logs/dbt.log"; }

  // The profile holds no secret. It reads the variables that this returns.
  [[nodiscard]] Environment write_lake_profile(const DbtLoad& dbt, const WriterAttachment& lake) const;

  // With `only`, dbt builds exactly the nodes that those selectors name.
  [[nodiscard]] Command command(const DbtLoad& dbt, const fs::path& config_folder,
                                const std::vector<std::string>& only) const;

 private:
  fs::path path_;
  fs::path project_;
};

}  // namespace freshet
