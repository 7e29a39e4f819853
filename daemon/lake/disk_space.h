// How full the disk of the lake's folder is.
#pragma once

#include <filesystem>
#include <optional>

#include "lake/location.h"
#include "store/store.h"

namespace freshet {

// Nothing if there is no lake, if it is in an object store, or if this host cannot read it.
inline std::optional<fs::space_info> measure_lake_disk(const DatabaseAddress& address,
                                                       const std::optional<LakeIdentity>& lake) {
  if (!lake || !lake->guarded) return std::nullopt;
  const fs::path path = lake_data_path(address, lake);
  if (is_in_object_store(path) || !why_lake_is_unreachable(address, lake).empty()) return std::nullopt;
  std::error_code error;
  const fs::space_info space = fs::space(path, error);
  return error ? std::nullopt : std::optional{space};
}

}  // namespace freshet
