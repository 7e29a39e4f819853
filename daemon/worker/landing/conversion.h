// From one type to another with nothing lost: a value arrives as it is, or its statement fails and names it.
#pragma once

#include <optional>
#include <string>

namespace freshet::worker {

// SQL for `value`, which is of the type `from`, as the type `to`. `column` is for the message.
std::string converted(const std::string& value, const std::string& from, const std::string& to,
                      const std::string& column);

// The narrowest type that holds every value of both, if DuckLake can change the first to it. It may be the
// first.
std::optional<std::string> widened(const std::string& lake, const std::string& source);

}  // namespace freshet::worker
