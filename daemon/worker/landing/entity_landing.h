// One entity, from its source to its commit: read, check, work out what changes, and only then write.
#pragma once

#include "control/landings.h"
#include "worker/landing/changes.h"
#include "worker/workshop.h"

namespace freshet::worker {

class EntityLanding {
 public:
  // Reads the source. Whatever is wrong with the rows is thrown from here, while the lake is untouched.
  EntityLanding(Workshop& workshop, const Entity& entity, EntityState state);
  EntityLanding(const EntityLanding&) = delete;
  EntityLanding& operator=(const EntityLanding&) = delete;
  ~EntityLanding();

  // What `write` would do.
  [[nodiscard]] LandingRecord preview() const;

  // The definition is a commit of its own, and then the rows and the watermark are one.
  void write();

 private:
  [[nodiscard]] bool is_backfill() const { return workshop_.job.origin == Origin::backfill; }
  [[nodiscard]] std::string fingerprint() const;
  [[nodiscard]] Filter choose_rows(const Cursor* cursor);
  [[nodiscard]] Changes plan(const Extract& extract);
  void define(LandingId landing);
  void write_rows(const CatalogTable& table);

  Workshop& workshop_;
  const Entity& entity_;
  EntityState before_;
  Instant now_ = host_now();
  Shape shape_;
  Batch batch_;
  Changes changes_;
  EntityState after_;
};

// Holds the files of a load that are read and not yet landed. It is in the lake, so that one can be moved
// into its table.
fs::path spool_of(const Workshop& workshop);

}  // namespace freshet::worker
