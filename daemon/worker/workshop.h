// What every task of the worker starts from: its job, its load, DuckDB and the lake.
#pragma once

#include <memory>

#include "dispatch/job.h"
#include "worker/lake.h"
#include "worker/landing/shape.h"
#include "worker/sources/source.h"

namespace freshet::worker {

struct Workshop {
  Workshop(const Job& its_job, Lake::Use use);

  // Those that the job asks for.
  [[nodiscard]] std::vector<const Entity*> entities() const;
  [[nodiscard]] std::unique_ptr<Source> open_source() const;
  [[nodiscard]] std::optional<LakeTable> find_table(const Entity& entity);

  const Job& job;
  Load load;  // With no work, for a task that has no load file.
  fs::path spill_folder;
  Control control;
  Duck duck;
  Lake lake;
};

// What the supervisor has resolved it to.
std::string source_address(const Connection& connection);

}  // namespace freshet::worker
