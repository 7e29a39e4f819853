// `enabled:` and `disable_reason:`, which mean the same in both contracts.
#pragma once

#include <optional>
#include <string>

#include "contract/contract.h"
#include "contract/fields.h"

namespace freshet {

class Enablement {
 public:
  // Keys that are absent keep what an earlier call read, which is how `defaults` are inherited.
  void read(Mapping& keys);

  // Reports a load that is disabled with no reason.
  [[nodiscard]] std::optional<Disabled> check(const std::string& load, const std::string& file) const;

 private:
  std::optional<Value> disabled_at_;
  std::optional<Value> reason_;
};

}  // namespace freshet
