#include "contract/enablement.h"

#include "contract/scalars.h"

namespace freshet {

void Enablement::read(Mapping& keys) {
  if (const auto enabled = keys.get("enabled")) {
    disabled_at_ = read_boolean(*enabled).value_or(true) ? std::nullopt : enabled;
  }
  if (auto reason = keys.get("disable_reason")) reason_ = std::move(reason);
}

std::optional<Disabled> Enablement::check(const std::string& load, const std::string& file) const {
  const bool has_reason = reason_ && !reason_->is_null();
  if (disabled_at_ && !has_reason) {
    const Value& where = reason_ ? *reason_ : *disabled_at_;
    where.error_at_key(load + " is disabled without a disable_reason",
                       "say why, and what must happen before it is enabled again");
    return Disabled{file};
  }
  const auto reason = reason_ ? read_sentence(*reason_) : std::nullopt;
  if (!disabled_at_) return std::nullopt;
  return Disabled{file, reason.value_or("")};
}

}  // namespace freshet
