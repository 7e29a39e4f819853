// A load file: what one load does. Its data owner owns it.
#pragma once

#include "contract/contract.h"
#include "contract/source_file.h"

namespace freshet {

// Adds the file's half of the contract to `load`. A file with errors leaves `load` as it was.
void read_load_file(const SourceFile& file, Load& load, Report& report);

}  // namespace freshet
