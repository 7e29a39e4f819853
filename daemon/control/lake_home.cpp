#include "control/lake_home.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "control/transaction.h"

namespace freshet {
namespace {

constexpr const char* id_file = ".freshet-lake";

std::string id_in(const fs::path& data_path) {
  try {
    return read_secret_file(data_path / id_file, 100);
  } catch (const std::runtime_error&) {
    return "";
  }
}

// The key is "lake" in ASCII.
void wait_for_others(Database& database) {
  database.run_script("select pg_advisory_xact_lock(x'6c616b65'::bigint)", 2min);
}

void write_id(const LakeIdentity& lake) {
  const fs::path draft = lake.data_path / (std::string{id_file} + ".new");
  write_public_file(draft, lake.id + "\n", O_TRUNC);
  flush_to_disk(draft);
  fs::rename(draft, lake.data_path / id_file);
  flush_to_disk(lake.data_path);
}

}  // namespace

std::optional<LakeIdentity> find_lake(Database& database) {
  const Rows rows =
      database.query("select id, data_path, freshet.catalog_is_guarded() as guarded from freshet.lake");
  if (rows.empty()) return std::nullopt;
  return LakeIdentity{rows.front().text("id"), rows.front().text("data_path"),
                      rows.front().get<bool>("guarded")};
}

fs::path data_path_of(const DatabaseAddress& address, const std::optional<LakeIdentity>& lake) {
  if (!address.lake.empty()) return address.lake;
  const fs::path usual = address.state_dir / "lake";
  return !lake || id_in(usual) == lake->id ? usual : lake->data_path;
}

std::string why_out_of_reach(const DatabaseAddress& address, const std::optional<LakeIdentity>& lake) {
  // Until its catalog is there, it is still being made.
  if (!lake || !lake->guarded) return "";
  const fs::path path = data_path_of(address, lake);
  if (id_in(path) == lake->id) return "";
  return fmt::format(
      "{} does not hold this database's lake, or cannot be read; mount the lake there, or give --lake (it "
      "was made in {})",
      path.string(), lake->data_path.string());
}

void set_up_lake(Database& database, const DatabaseAddress& address,
                 const std::function<void(const fs::path&)>& create_catalog) {
  // The id is committed before it is written out, so that a crash in between leaves no folder that seems
  // another's.
  if (const fs::path path = data_path_of(address, std::nullopt); id_in(path).empty()) {
    if (!find_lake(database)) fs::create_directories(path);
    database.query(
        "insert into freshet.lake (id, data_path) values (gen_random_uuid(), $1) on conflict do nothing",
        path.string());
  }
  Transaction transaction{database};
  wait_for_others(database);
  const auto lake = find_lake(database);
  if (lake && lake->guarded) return;
  const fs::path path = data_path_of(address, lake);
  const bool has_catalog =
      !database.query("select from pg_namespace where nspname = $1", std::string{catalog_schema}).empty();
  if (lake && !has_catalog && path == lake->data_path && id_in(path).empty()) write_id(*lake);
  if (!lake || id_in(path) != lake->id)
    throw std::runtime_error{
        path.string() + " is not this database's lake: it is another's, or this host has the wrong --lake"};
  create_catalog(path);
  database.query("select freshet.guard_catalog()");
  transaction.commit();
}

}  // namespace freshet
