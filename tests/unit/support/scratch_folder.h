// A folder that lasts for one test.
#pragma once

#include <cstdlib>
#include <string>

#include "os/file.h"

namespace freshet {

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = fs::temp_directory_path() / "freshet-test-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) throw_errno("cannot make a scratch folder");
    path_ = pattern;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace freshet
