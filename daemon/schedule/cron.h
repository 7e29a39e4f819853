// Five-field cron expressions, by Vixie cron's rules.
#pragma once

#include <string>
#include <variant>

#include "schedule/schedule.h"

namespace freshet {

// The schedule, or what is wrong with the expression. "30 4 1,15 * fri" is 04:30 on the 1st, on the 15th,
// and on every Friday.
std::variant<Cron, std::string> parse_cron(const std::string& expression);

}  // namespace freshet
