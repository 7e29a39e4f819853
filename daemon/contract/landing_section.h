// A load file's `connection:`, `into:` and `entities:`.
#pragma once

#include <optional>

#include "contract/contract.h"
#include "contract/fields.h"
#include "contract/source_file.h"

namespace freshet {

// Nothing if the file has none of those keys.
std::optional<Landing> read_landing(Mapping& keys, const Load& load);

// For a file whose entities are still to be written. It looks at no other key.
std::optional<Connection> read_connection_alone(const SourceFile& file, Report& report);

}  // namespace freshet
