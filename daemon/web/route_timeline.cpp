#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "web/records.h"
#include "web/routes.h"

namespace freshet {
namespace {

constexpr Duration timeline_range = 24h;  // Before now, and also after now.
constexpr Duration pool_step = 5min;

const Forecast& forecast_for(const ApiRequest& request) {
  Database& database = request.database();  // Connecting empties the cache, so it comes first.
  std::optional<ForecastCache>& cache = request.slow_route_state.cached_forecast;
  return (cache ? *cache : cache.emplace()).current(database, timeline_range);
}

std::vector<LoadName> all_loads(const Config& config) {
  std::vector<LoadName> names;
  for (const auto& [name, load] : config.loads) names.push_back(name);
  return names;
}

// A timeline has tens of thousands of spans, so each is a short array of seconds since the timeline's start.
Json span_to_json(Instant from, Instant start, Instant end) {
  return Json::array({(start - from) / 1s, (end - from) / 1s});
}

// The pools' past use, in the same form as in a forecast. A run shorter than a second counts as one second.
std::map<std::string, PoolUsage> past_usage(const Config& config, const std::vector<TimelineRun>& spans) {
  struct UsageChange {
    Instant at;
    int running = 0;
    int waiting = 0;
  };
  std::map<std::string, std::vector<UsageChange>> changes_by_pool;
  for (const TimelineRun& span : spans) {
    if (span.status == RunStatus::missed) continue;
    const auto add_changes = [&span](std::vector<UsageChange>& all) {
      all.insert(all.end(), {{span.start, 1}, {std::max(span.end, span.start + 1s), -1}});
      if (span.start - span.due > 1s) all.insert(all.end(), {{span.due, 0, 1}, {span.start, 0, -1}});
    };
    add_changes(changes_by_pool[""]);
    for (const std::string& pool : config.at(span.load).pools) add_changes(changes_by_pool[pool]);
  }
  std::map<std::string, PoolUsage> usage;
  for (auto& [pool, all] : changes_by_pool) {
    std::ranges::sort(all, {}, &UsageChange::at);
    std::vector<PoolUsage::Step>& steps = usage[pool].steps;
    steps.emplace_back();
    for (const UsageChange& change : all) {
      if (change.at > steps.back().from)
        steps.push_back({change.at, steps.back().running, steps.back().waiting});
      steps.back().running += change.running;
      steps.back().waiting += change.waiting;
    }
    // While a pool had room, a late run was waiting for something else, such as a daemon or another pool.
    const int size = pool.empty() ? config.max_concurrent : config.pools.at(pool);
    for (PoolUsage::Step& step : steps) step.waiting = step.running >= size ? step.waiting : 0;
  }
  return usage;
}

}  // namespace

ApiReply handle_get_timeline(const ApiRequest& request) {
  const Instant now = std::chrono::floor<std::chrono::seconds>(request.now());
  const Instant from = now - timeline_range;
  const std::vector<LoadName> names = all_loads(request.config());
  const auto page = request.query.page_of(names, 50);
  struct Lane {
    Json::array_t runs;
    Json::array_t forecast;
  };
  std::map<LoadName, Lane> lanes;
  for (const LoadName& name : page.items) lanes[name];
  for (const TimelineRun& span :
       list_timeline_runs(request.database(), {page.items.begin(), page.items.end()}, from, now)) {
    if (span.end < from) continue;
    Json& run = lanes.at(span.load).runs.emplace_back(span_to_json(from, span.start, span.end));
    run.push_back(to_string(span.status));
    run.push_back(run_id_number(span.id));
  }
  for (const ForecastRun& run : forecast_for(request).runs) {
    const auto lane = lanes.find(run.load->name);
    if (lane != lanes.end() && run.start < now + timeline_range)
      lane->second.forecast.push_back(span_to_json(from, run.start, run.end));
  }
  Json items = Json::array();
  for (auto& [load, lane] : lanes)
    items.push_back(
        {{"load", load.text()}, {"runs", std::move(lane.runs)}, {"forecast", std::move(lane.forecast)}});
  return {dump_json({{"from", json_instant(from)},
                     {"to", json_instant(now + timeline_range)},
                     {"items", std::move(items)},
                     {"next", page.next}})};
}

ApiReply handle_get_pools(const ApiRequest& request) {
  const Instant now = request.now();
  const Instant from = now - now.time_since_epoch() % pool_step - timeline_range;
  std::map<std::string, PoolUsage> past = past_usage(
      request.config(), list_timeline_runs(request.database(), all_loads(request.config()), from, now));
  const auto pool_to_json = [&](const PoolUsage& forecast_usage) {
    std::vector<int> running;
    std::vector<int> waiting;
    for (Instant start = from; start < from + 2 * timeline_range; start += pool_step) {
      const PoolUsage::Step peak =
          (start <= now ? past[forecast_usage.pool] : forecast_usage).peak(start, start + pool_step);
      running.push_back(peak.running);
      waiting.push_back(peak.waiting);
    }
    return Json{{"pool", json_text(forecast_usage.pool)},
                {"size", forecast_usage.size},
                {"running", running},
                {"waiting", waiting}};
  };
  return {dump_json({{"from", json_instant(from)},
                     {"step_seconds", pool_step / 1s},
                     {"pools", json_array(forecast_for(request).usage, pool_to_json)}})};
}

}  // namespace freshet
