// The config repository on this host: sync/ in the state folder holds a shallow clone, and a checkout of each
// commit that has been in force lately. The config folder is a symbolic link into one of them.
#pragma once

#include <string>

#include "os/file.h"
#include "schedule/time.h"

namespace freshet {

class Checkouts {
 public:
  // Waits until no other process is using them.
  explicit Checkouts(const fs::path& state_dir);

  // Returns the commit that `branch` is at.
  [[nodiscard]] std::string fetch(const std::string& url, const std::string& branch) const;

  // A new checkout, whole and on disk: after a power cut, an empty script would pass for a success.
  [[nodiscard]] fs::path add(const std::string& commit) const;

  void remove(const fs::path& checkout) const;

  // The checkout that `link` points into; empty if it points elsewhere.
  [[nodiscard]] fs::path behind(const fs::path& link) const;

  // In one step: a reader finds the old folder or the new.
  void point(const fs::path& link, const fs::path& target) const;

  // Removes the checkouts that `link` stopped pointing into before `cutoff`.
  void prune(const fs::path& link, Instant cutoff) const;

 private:
  fs::path folder_;
  fs::path repository_;
  fs::path checkouts_;
  Descriptor lock_;
};

}  // namespace freshet
