// A scheduler file drawn at random, and edited at random.
#pragma once

#include "config/config_files.h"
#include "config/model/config.h"
#include "support/random_config.h"

namespace freshet {

class EditableConfig {
 public:
  EditableConfig(Dice& dice, int loads);

  // Draws one load's entry anew, or disables or enables it.
  void edit();
  // Gives the load another name, with `renamed_from`.
  void rename(const LoadName& load);

  // Enables every load.
  void enable_all();

  [[nodiscard]] ConfigFiles files() const;
  [[nodiscard]] Config config() const;
  [[nodiscard]] LoadName any_load() const;

 private:
  struct Entry {
    std::string keys;
    std::vector<std::size_t> upstreams;
    bool enabled = true;
    std::string source;
    std::string earlier_source;
  };

  void draw_keys(int number);

  Dice& dice_;
  std::string settings_;
  std::vector<Entry> entries_;
};

}  // namespace freshet
