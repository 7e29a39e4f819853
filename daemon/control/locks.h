// The per-load locks, from claim to release. Leases are timed by the database's clock alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/model/config.h"
#include "database/database.h"
#include "planner/decide.h"

namespace freshet {

// A run's id, and the random token that no other run has, in this database or any other.
struct RunIdAndToken {
  RunId id{};
  std::int64_t token = 0;
};

struct LockClaim {
  const Load* load;
  std::int64_t version;  // The version of the load's state on which `start` was decided.
  StartDecision start;
  std::optional<Duration> retry_after;
  std::int64_t token;
  std::optional<Instant> upstream_as_of;  // The oldest data_as_of of its data upstreams. Nothing if unknown.
};

LockClaim make_lock_claim(const Config& config, const LoadStates& states, const Load& load,
                          std::int64_t version, const StartDecision& start);

// Which config a run was started from.
struct ConfigRevision {
  std::string hash;
  std::string commit;  // Empty outside Git.
};

struct LockClaimContext {
  const Config& config;
  const ConfigRevision& revision;
  fs::path state_dir;
  Instant now;  // By the database's clock.
};

struct GrantedLock {
  RunIdAndToken key;
  Instant slot;
  bool has_remote_job = false;  // An earlier run started a remote job that may still be running.
};

// Claims all in one statement, in order. Each claim gets its lock and room in all its pools, or nothing.
std::vector<std::optional<GrantedLock>> claim_locks(Database& database, const LockClaimContext& claim_context,
                                                    const std::vector<LockClaim>& claims);

enum class LeaseRenewalResult { held, cancel_requested, lost };
[[nodiscard]] LeaseRenewalResult renew_lease(Database& database, RunIdAndToken run);

enum class FinishRunResult { recorded, too_late, unknown_run };

struct FinishedRun {
  RunIdAndToken run;
  Outcome outcome;
  Duration ago{};  // How long ago the run ended.
};

// Records all in one statement. An outcome is ignored if another run has taken the lock since.
[[nodiscard]] std::vector<FinishRunResult> finish_runs(Database& database,
                                                       const std::vector<FinishedRun>& finished_runs);
[[nodiscard]] FinishRunResult finish_run(Database& database, RunIdAndToken run, const Outcome& outcome);

// Starts a child run that holds the lock of `load` until the child or `parent` is finished. Returns nothing
// if the load is running.
std::optional<RunIdAndToken> take_lock_for_maintenance(Database& database, RunIdAndToken parent,
                                                       const LoadName& load);

enum class LockExpiryCause { lease_expired, supervisor_died };

// Marks the run as lost, and applies the retry policy. Returns false if the run has ended or has renewed its
// lease in time.
bool expire_lock(Database& database, RunId run, LockExpiryCause expiry_cause, const std::string& reason);

struct Lock {
  LoadName load;
  RunIdAndToken run;
  std::string host;
  fs::path state_dir;
  Duration lease{};
  Instant expires_at;
  bool cancel_requested = false;
  // How often a new supervisor has taken the run over. Only a run with a remote job has this.
  std::optional<int> adoptions;
};

// A command uses this to learn of a restart of the database, which a daemon would have seen itself.
Instant database_started_at(Database& database);

std::vector<Lock> list_locks(Database& database);
std::optional<Lock> find_lock(Database& database, const LoadName& load);

}  // namespace freshet
