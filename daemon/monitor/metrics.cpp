#include "monitor/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <limits>

namespace freshet {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

double timestamp(std::optional<Instant> instant, double otherwise = 0) {
  return instant ? to_seconds(instant->time_since_epoch()) : otherwise;
}

double flag(bool condition) { return condition ? 1 : 0; }

class Families {
 public:
  void gauge(const char* name, const char* help, double value, Labels labels = {}) {
    open(name, help, prometheus::MetricType::Gauge);
    add(value, std::move(labels));
  }

  void counter(const char* name, const char* help, double value) {
    open(name, help, prometheus::MetricType::Counter);
    add(value, {});
  }

  void per_load(const char* name, const char* help, const Assessments& assessments,
                double (*value_of)(const Assessment&)) {
    open(name, help, prometheus::MetricType::Gauge);
    for (const Assessment& load : assessments.loads)
      add(value_of(load), {{"load", load.load.text()}, {"domain", load.domain}});
  }

  [[nodiscard]] std::string text() const { return prometheus::TextSerializer{}.Serialize(families_); }

 private:
  void open(const char* name, const char* help, prometheus::MetricType type) {
    families_.push_back({name, help, type, {}});
  }

  // The serializer reads whichever of the two the family's type calls for.
  void add(double value, Labels labels) {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.gauge.value = metric.counter.value = value;
  }

  std::vector<prometheus::MetricFamily> families_;
};

void add_scheduler(Families& out, const Overview& overview, const ActiveConfig& config) {
  out.gauge("freshet_master_last_tick_timestamp_seconds", "When any daemon last looked at its loads.",
            timestamp(overview.last_tick));
  out.gauge("freshet_dispatch_held", "1 while a daemon starts nothing because it does not trust the clock.",
            flag(!overview.held.empty()));
  out.gauge("freshet_dispatch_lag_seconds", "How long after it was due the latest run started.",
            to_seconds(overview.dispatch_lag));
  out.counter("freshet_zombie_locks_total",
              "Locks freed because their supervisor died or their lease expired.",
              static_cast<double>(overview.zombie_locks));
  out.gauge("freshet_config_last_reload_successful",
            "0 if the last reload refused the scheduler file or a load file.",
            flag(overview.config_problems.empty()));
  out.gauge("freshet_config_info",
            "The active config: the SHA-256 of its files, and its Git commit if it has one.", 1,
            {{"hash", config.hash}, {"commit", overview.commit}});
}

void add_loads(Families& out, const Assessments& loads) {
  out.per_load("freshet_load_last_success_timestamp_seconds",
               "When the last successful run started; 0 if there has been none.", loads,
               [](const Assessment& load) { return timestamp(load.last_success); });
  out.per_load("freshet_load_freshness_deadline_timestamp_seconds",
               "When the load is stale unless a run succeeds first; +Inf while nothing is promised.", loads,
               [](const Assessment& load) {
                 return timestamp(load.deadline, std::numeric_limits<double>::infinity());
               });
  out.per_load("freshet_load_stale", "1 while the freshness promise is broken.", loads,
               [](const Assessment& load) { return flag(load.freshness == Freshness::stale); });
  out.per_load("freshet_load_at_risk",
               "1 while a due load has failed, or is unlikely to finish before its deadline.", loads,
               [](const Assessment& load) { return flag(load.freshness == Freshness::at_risk); });
  out.per_load("freshet_load_enabled", "0 if either contract disables the load.", loads,
               [](const Assessment& load) { return flag(load.freshness != Freshness::disabled); });
  out.per_load("freshet_load_paused", "1 while an operator has paused the load.", loads,
               [](const Assessment& load) { return flag(load.freshness == Freshness::paused); });
  out.per_load("freshet_load_running", "1 while a run holds the load's lock.", loads,
               [](const Assessment& load) { return flag(load.running); });
}

}  // namespace

std::string render_metrics(const Observation& observation) {
  Families out;
  out.gauge("freshet_database_up", "1 if the monitor's last look at the control database succeeded.",
            flag(observation.database_problem.empty()));
  out.gauge("freshet_monitor_last_look_timestamp_seconds", "When the monitor last looked, whatever it found.",
            timestamp(observation.made_at));
  out.gauge("freshet_clock_skew_seconds", "This host's clock, less the database's.",
            to_seconds(observation.clock_skew));
  // Until the database has been read, a zero here would be a guess.
  if (observation.config) {
    add_scheduler(out, observation.overview, *observation.config);
    add_loads(out, *observation.assessments);
  }
  return out.text();
}

}  // namespace freshet
