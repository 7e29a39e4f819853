// A load as a contract in the Open Data Contract Standard, version 3.1.
#pragma once

#include <string>

#include "config/model/load.h"
#include "web/json.h"

namespace freshet::cli {

// `tables` is a list of what `make_odcs_table` returns. The contract holds no time of its own, so it changes
// only when the load does.
Json make_odcs_contract(const Load& load, const std::string& version, const Json& tables);

}  // namespace freshet::cli
