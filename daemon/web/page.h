// The files of web/page/, compiled in.
#pragma once

#include <optional>
#include <string_view>

namespace freshet {

// The build generates this.
std::optional<std::string_view> page_file(std::string_view name);

}  // namespace freshet
