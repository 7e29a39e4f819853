#include "monitor/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <limits>
#include <sstream>

namespace freshet {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;
using prometheus::MetricType;

double timestamp(std::optional<Instant> instant, double otherwise = 0) {
  return instant ? to_seconds(instant->time_since_epoch()) : otherwise;
}

double flag(bool condition) { return condition ? 1 : 0; }

Labels labels_of(const LoadAssessment& load,
                 std::initializer_list<prometheus::ClientMetric::Label> more = {}) {
  Labels labels{{"load", load.load.text()}, {"domain", load.domain}};
  labels.insert(labels.end(), more);
  return labels;
}

// Keeps only a few samples in memory at a time, because the objects are many times larger than their text.
class MetricsWriter {
 public:
  explicit MetricsWriter(const std::function<void(std::string_view)>& write) : write_{write} {}

  MetricsWriter& family(const char* name, const char* help, MetricType type = MetricType::Gauge) {
    flush();
    open_ = {{name, help, type, {}}};
    has_written_header_ = false;
    return *this;
  }

  // The serializer reads whichever of the two values the family's type calls for.
  void add(double value, Labels labels = {}) {
    if (open_.back().metric.size() == most_samples_in_memory) flush();
    prometheus::ClientMetric& metric = open_.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.gauge.value = metric.counter.value = value;
  }

  void add_each(const LoadAssessments& assessments, double (*value_of)(const LoadAssessment&)) {
    for (const LoadAssessment& load : assessments.loads()) add(value_of(load), labels_of(load));
  }

  void add_each(const SchedulerWorkload& workload, int PoolOccupancy::*figure) {
    for (const auto& [name, pool] : workload.pools) add(pool.*figure, {{"pool", name}});
  }

  void flush() {
    if (open_.empty()) return;
    std::ostringstream stream;
    prometheus::TextSerializer{}.Serialize(stream, open_);
    open_.back().metric.clear();
    std::string_view text = stream.view();
    // Prometheus refuses a family whose HELP or TYPE line is repeated.
    while (has_written_header_ && text.starts_with('#')) text.remove_prefix(text.find('\n') + 1);
    has_written_header_ = true;
    write_(text);
  }

 private:
  static constexpr std::size_t most_samples_in_memory = 1'000;

  const std::function<void(std::string_view)>& write_;
  std::vector<prometheus::MetricFamily> open_;
  bool has_written_header_ = false;
};

void add_monitor(MetricsWriter& out, const MonitorObservation& observation) {
  out.family("freshet_database_up", "1 if the monitor's last look at the control database succeeded.")
      .add(flag(observation.database_problem.empty()));
  out.family("freshet_monitor_last_look_timestamp_seconds",
             "When the monitor last looked, whatever it found.")
      .add(timestamp(observation.made_at));
  out.family("freshet_monitor_last_read_timestamp_seconds",
             "When the monitor last read the database; 0 if it never has.")
      .add(timestamp(observation.last_read));
  out.family("freshet_clock_skew_seconds", "This host's clock, less the database's.")
      .add(to_seconds(observation.clock_skew));
}

void add_master(MetricsWriter& out, const SchedulerOverview& overview) {
  out.family("freshet_master_last_tick_timestamp_seconds", "When any daemon last looked at its loads.")
      .add(timestamp(overview.last_tick));
  out.family("freshet_master_dispatching", "1 while some daemon is alive, and starts what is due.")
      .add(flag(overview.dispatching_since.has_value()));
  out.family("freshet_master_recovered_timestamp_seconds",
             "When the last outage of every daemon ended; 0 if there has been none.")
      .add(timestamp(overview.recovered_at));
  out.family("freshet_dispatch_held", "1 while a daemon starts nothing because it does not trust the clock.")
      .add(flag(!overview.held.empty()));
  out.family("freshet_hosts_drained", "How many hosts `freshet drain` keeps from starting loads.")
      .add(static_cast<double>(overview.drained.size()));
  out.family("freshet_dispatch_lag_seconds", "How long after it was due the latest run started.")
      .add(to_seconds(overview.dispatch_lag));
  out.family("freshet_zombie_locks_total",
             "Locks freed because their supervisor died or their lease expired.", MetricType::Counter)
      .add(static_cast<double>(overview.zombie_locks));
}

void add_lake_disk(MetricsWriter& out, const std::filesystem::space_info& disk) {
  out.family("freshet_lake_disk_free_bytes", "The free space on the disk of the lake's folder.")
      .add(static_cast<double>(disk.available));
  out.family("freshet_lake_disk_size_bytes", "The size of that disk.")
      .add(static_cast<double>(disk.capacity));
}

void add_openlineage(MetricsWriter& out, const OpenLineageQueueState& queue) {
  out.family("freshet_openlineage_events_queued", "OpenLineage events that wait to be sent.")
      .add(static_cast<double>(queue.queued));
  out.family("freshet_openlineage_events_sent_total", "OpenLineage events that the receiver has accepted.",
             MetricType::Counter)
      .add(static_cast<double>(queue.sent));
  out.family("freshet_openlineage_events_dropped_total", "OpenLineage events that will never be delivered.",
             MetricType::Counter);
  out.add(static_cast<double>(queue.overflowed), {{"reason", "queue_full"}});
  out.add(static_cast<double>(queue.refused), {{"reason", "refused"}});
}

void add_config(MetricsWriter& out, const SchedulerOverview& overview, const ActiveConfig& config) {
  out.family("freshet_config_last_reload_successful",
             "0 if the last reload refused the scheduler file or a load file.")
      .add(flag(overview.config_problems.empty()));
  out.family("freshet_config_info",
             "The active config: the SHA-256 of its files, and its Git commit if it has one.")
      .add(1, {{"hash", config.hash}, {"commit", overview.commit}});
  if (!overview.sync) return;
  out.family("freshet_config_last_sync_successful",
             "0 if some host's last sync did not make Git's config the active one.")
      .add(flag(overview.sync->problem.empty()));
  out.family("freshet_config_last_sync_success_timestamp_seconds",
             "When the host that is furthest behind last found the active config to be Git's.")
      .add(timestamp(overview.sync->last_in_sync_at));
}

void add_workload(MetricsWriter& out, const SchedulerWorkload& workload) {
  out.family("freshet_max_concurrent", "How many runs may go at once.").add(workload.overall.size);
  out.family("freshet_runs_running", "Runs that hold a lock.").add(workload.overall.used);
  out.family("freshet_loads_waiting", "Loads that are due, and wait for a pool or for max_concurrent.")
      .add(workload.overall.waiting);
  out.family("freshet_queue_length", "Runs that are queued: retries, triggers, and slots of backfills.");
  out.add(workload.queued_retries, {{"kind", "retry"}});
  out.add(workload.queued_requests, {{"kind", "request"}});
  out.add(workload.queued_backfill_slots, {{"kind", "backfill"}});
  if (workload.pools.empty()) return;
  out.family("freshet_pool_size", "How many runs may use the pool at once.")
      .add_each(workload, &PoolOccupancy::size);
  out.family("freshet_pool_used", "Runs that are using the pool.").add_each(workload, &PoolOccupancy::used);
  out.family("freshet_pool_waiting", "Loads that are due, and wait for room in the pool.")
      .add_each(workload, &PoolOccupancy::waiting);
}

void add_freshness(MetricsWriter& out, const LoadAssessments& loads) {
  out.family("freshet_load_last_success_timestamp_seconds",
             "When the last successful run started; 0 if there has been none.")
      .add_each(loads, [](const LoadAssessment& load) { return timestamp(load.last_success); });
  out.family("freshet_load_freshness_deadline_timestamp_seconds",
             "When the load is stale unless a run succeeds first; +Inf while nothing is promised.")
      .add_each(loads, [](const LoadAssessment& load) {
        return timestamp(load.deadline, std::numeric_limits<double>::infinity());
      });
  out.family("freshet_load_stale", "1 while the freshness promise is broken.")
      .add_each(loads, [](const LoadAssessment& load) { return flag(load.freshness == Freshness::stale); });
  out.family("freshet_load_at_risk",
             "1 while a due load has failed, or the work ahead of the load would end after its deadline.")
      .add_each(loads, [](const LoadAssessment& load) { return flag(load.freshness == Freshness::at_risk); });
  out.family("freshet_load_enabled", "0 if either file disables the load.")
      .add_each(loads,
                [](const LoadAssessment& load) { return flag(load.freshness != Freshness::disabled); });
  out.family("freshet_load_paused", "1 while an operator has paused the load.")
      .add_each(loads, [](const LoadAssessment& load) { return flag(load.freshness == Freshness::paused); });
  out.family("freshet_load_paused_since_timestamp_seconds", "When the pause began; 0 if there is none.")
      .add_each(loads, [](const LoadAssessment& load) { return timestamp(load.paused_since); });
}

void add_data_ages(MetricsWriter& out, const LoadAssessments& loads,
                   const std::vector<TableDataAge>& tables) {
  out.family("freshet_load_data_as_of_timestamp_seconds",
             "The instant up to which the load's data reflects its original source; 0 if that is unknown.")
      .add_each(loads, [](const LoadAssessment& load) { return timestamp(load.data_as_of); });
  out.family("freshet_table_data_as_of_timestamp_seconds", "The same for one table.");
  for (const TableDataAge& table : tables) {
    if (const LoadAssessment* load = loads.find(table.load))
      out.add(timestamp(table.data_as_of), labels_of(*load, {{"table", table.table}}));
  }
  out.family("freshet_load_root_cause_info",
             "For a load that is stale, at risk or held, the load furthest upstream that is the reason.");
  for (const LoadAssessment& load : loads.loads()) {
    if (load.root_cause) out.add(1, labels_of(load, {{"root_cause", load.root_cause->load.text()}}));
  }
}

void add_runs(MetricsWriter& out, const LoadAssessments& loads) {
  out.family("freshet_load_running", "1 while a run holds the load's lock.")
      .add_each(loads, [](const LoadAssessment& load) { return flag(load.running); });
  out.family("freshet_load_retries_exhausted", "1 from a failure that no retry follows, until a success.")
      .add_each(loads, [](const LoadAssessment& load) { return flag(load.retries_exhausted); });
  out.family("freshet_load_last_duration_seconds",
             "How long the last successful run took; 0 if there has been none.")
      .add_each(loads,
                [](const LoadAssessment& load) { return to_seconds(load.last_duration.value_or(0s)); });
  out.family("freshet_load_usual_duration_seconds",
             "A moving average of successful runs, or else expected_minutes.")
      .add_each(loads, [](const LoadAssessment& load) { return to_seconds(load.usual_run_duration); });

  out.family("freshet_load_runs_total", "Runs that have ended, and slots that were missed.",
             MetricType::Counter);
  for (const LoadAssessment& load : loads.loads()) {
    using enum RunStatus;
    for (const RunStatus status : {succeeded, failed, timed_out, lost, cancelled, missed}) {
      const auto count = load.ended_runs.find(status);
      out.add(count == load.ended_runs.end() ? 0 : static_cast<double>(count->second),
              labels_of(load, {{"status", to_string(status)}}));
    }
  }
}

void add_load_info(MetricsWriter& out, const LoadAssessments& loads, const Config& config) {
  out.family("freshet_load_info", "Whom to tell about the load, and what they should read.");
  for (const LoadAssessment& assessment : loads.loads()) {
    const Load& load = config.at(assessment.load);
    out.add(1, labels_of(assessment, {{"owner", load.owner}, {"runbook", load.runbook}}));
  }
}

// A time with no zone counts as UTC.
double watermark_value(const std::string& text) {
  const auto time = parse_rfc3339(text.ends_with('Z') ? text : text + "Z");
  return time ? timestamp(time) : std::strtod(text.c_str(), nullptr);
}

void add_entities(MetricsWriter& out, const std::vector<LandingHistoryEntry>& landings,
                  const Config& config) {
  std::vector<std::pair<const LandingHistoryEntry*, Labels>> current;
  for (const LandingHistoryEntry& landing : landings) {
    const Load* load = config.find(landing.load);
    if (load == nullptr || !load->writes(landing.entity)) continue;
    current.emplace_back(
        &landing, Labels{{"load", load->name.text()}, {"domain", load->domain}, {"entity", landing.entity}});
  }
  out.family("freshet_entity_last_landing_timestamp_seconds",
             "When the entity last landed, with or without a change.");
  for (const auto& [landing, labels] : current) out.add(timestamp(landing->at), labels);
  out.family("freshet_entity_watermark", "The greatest cursor that has landed: a Unix time, or a number.");
  for (const auto& [landing, labels] : current) {
    // A cdc watermark is a position in the source's log, not a number.
    if (!landing->watermark_after.empty() && landing->watermark_after.find('/') == std::string::npos)
      out.add(watermark_value(landing->watermark_after), labels);
  }
  out.family("freshet_entity_last_rows", "What its last landing did.");
  for (const auto& [landing, labels] : current) {
    const RowCounts& rows = landing->rows;
    for (const auto& [kind, count] : {std::pair{"read", rows.read},
                                      {"inserted", rows.inserted},
                                      {"updated", rows.updated},
                                      {"deleted", rows.deleted},
                                      {"rejected", rows.rejected}}) {
      Labels with_kind = labels;
      with_kind.push_back({"kind", kind});
      out.add(static_cast<double>(count), std::move(with_kind));
    }
  }
}

void add_checks(MetricsWriter& out, const CheckResults& results, const Config& config) {
  std::map<std::pair<const Load*, std::string>, bool> is_blocked;
  const auto labels = [](const Load& load, const std::string& table) {
    return Labels{{"load", load.name.text()}, {"domain", load.domain}, {"table", table}};
  };
  out.family("freshet_check_failed",
             "1 if the check failed when the table was last checked, and nobody has accepted that.");
  for (const StoredCheckResult& result : results) {
    const Load* load = config.find(result.load);
    if (load == nullptr || !is_check_still_in_config(result, *load)) continue;
    is_blocked[{load, result.table}] |= result.status == CheckStatus::blocked;
    Labels with_check = labels(*load, result.table);
    with_check.push_back({"check", result.name});
    out.add(flag(result.status != CheckStatus::passed && result.status != CheckStatus::accepted),
            std::move(with_check));
  }
  out.family("freshet_table_blocked", "1 if a check has blocked the table's last landing.");
  for (const auto& [table, blocked] : is_blocked) out.add(flag(blocked), labels(*table.first, table.second));
}

// Includes loads that have left the config, because their replication slots still exist.
void add_replication_slots(MetricsWriter& out, const std::vector<ReplicationSlotRecord>& slots,
                           const Config& config) {
  const auto labels = [&config](const ReplicationSlotRecord& slot) {
    const Load* load = config.find(slot.load);
    return Labels{
        {"load", slot.load.text()}, {"domain", load != nullptr ? load->domain : ""}, {"slot", slot.name}};
  };
  out.family("freshet_cdc_retained_wal_bytes",
             "How much WAL the source keeps for the load's replication slot.");
  for (const ReplicationSlotRecord& slot : slots)
    out.add(static_cast<double>(slot.retained_bytes), labels(slot));
  out.family("freshet_cdc_last_measured_timestamp_seconds", "When that was last measured.");
  for (const ReplicationSlotRecord& slot : slots) out.add(timestamp(slot.measured_at), labels(slot));
  out.family("freshet_cdc_slot_unused", "1 if the replication slot's load is removed, or has no cdc entity.");
  for (const ReplicationSlotRecord& slot : slots)
    out.add(flag(!uses_a_replication_slot(config.find(slot.load))), labels(slot));
}

}  // namespace

void render_metrics(const MonitorObservation& observation,
                    const std::function<void(std::string_view)>& write) {
  MetricsWriter out{write};
  add_monitor(out, observation);
  // Until the database has been read, a zero here would be a guess.
  if (observation.last_read) {
    add_master(out, observation.overview);
    add_openlineage(out, observation.openlineage);
  }
  if (observation.lake_disk) add_lake_disk(out, *observation.lake_disk);
  if (const auto& config = observation.config) {
    const LoadAssessments& loads = *observation.assessments;
    add_config(out, observation.overview, *config);
    add_workload(out, loads.workload);
    add_freshness(out, loads);
    if (observation.table_ages) add_data_ages(out, loads, *observation.table_ages);
    add_runs(out, loads);
    add_load_info(out, loads, *config);
    if (observation.landings) add_entities(out, *observation.landings, *config);
    add_checks(out, *observation.checks, *config);
    add_replication_slots(out, observation.slots, *config);
  }
  out.flush();
}

}  // namespace freshet
