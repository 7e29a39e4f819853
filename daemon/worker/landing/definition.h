// The statements that bring a table's columns, partitions and comments up to date.
#pragma once

#include <string>
#include <vector>

#include "contract/contract.h"
#include "worker/landing/shape.h"

namespace freshet::worker {

// None if it is as it should be. `comments` are those that its columns have now.
std::vector<std::string> define_table(const Load& load, const Entity& entity, const Shape& shape,
                                      const std::map<std::string, std::string>& comments);

}  // namespace freshet::worker
