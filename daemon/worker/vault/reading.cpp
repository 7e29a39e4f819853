#include "worker/vault/reading.h"

#include <fmt/core.h>

#include "contract/spelling.h"
#include "worker/output.h"
#include "worker/vault/growth.h"
#include "worker/vault/tables.h"

namespace freshet::worker {
namespace {

class LandingReader {
 public:
  LandingReader(Duck& duck, Blueprint& blueprint, const LoadName& load, bool is_lenient)
      : duck_{duck}, blueprint_{blueprint}, load_{load}, is_lenient_{is_lenient} {}

  // Satellites come first. They enter their keys as they go, which mostly leaves their parents nothing to
  // read.
  void read(const SourceLanding& landing) {
    DuckTransaction one_look_at_the_catalog{duck_};
    entered_.clear();
    // NOLINTNEXTLINE(modernize-loop-convert): the views of GCC 12 do not compile with Clang.
    for (auto target = blueprint_.targets.rbegin(); target != blueprint_.targets.rend(); ++target) {
      for (Feed& feed : target->feeds) {
        if (feed.record.source != landing.lake_table || feed.record.seen_snapshot >= landing.snapshot)
          continue;
        try {
          on_behalf_of(*target, [&] { offer(landing, *target, feed); });
        } catch (const VaultFailure& failure) {
          throw VaultFailure{
              failure.table(),
              {failure.exit_code(),
               fmt::format("{}: {}. `freshet lake reset {}` lets the next run leave out what it cannot take",
                           name_of(landing, feed), failure.what(), load_.text())}};
        }
      }
    }
    one_look_at_the_catalog.commit();
  }

 private:
  static std::string name_of(const SourceLanding& landing, const Feed& feed) {
    return fmt::format("the landing of {} by run {}", feed.source->text(), to_string(landing.run));
  }

  // Staging keeps such a column, and fills it with NULL. Empty if there is none.
  static std::string why_gone(const SourceLanding& landing, const std::vector<std::string>& needed) {
    for (const std::string& column : landing.provenance.lacks) {
      if (in_any_case(needed).contains(lower_case(column)))
        return fmt::format(
            "the source no longer has the column {0}; if it was renamed, land it as {0} with a query:",
            column);
    }
    return "";
  }

  void offer(const SourceLanding& landing, Target& target, Feed& feed) {
    // A feed that has read nothing yet starts from the history that the lake still holds.
    const bool is_new = feed.record.seen_snapshot == 0;
    if (const std::string why =
            landing.readable_at ? why_gone(landing, feed.record.key) : "it has expired unread";
        !why.empty()) {
      if (landing.is_latest || !(is_lenient_ || is_new)) throw bad_configuration(why);
      if (passed_over_[&feed]++ == 0)
        say(fmt::format("{}: {}passes over {}: {}", target.name(),
                        is_new ? "" : "warning: ", name_of(landing, feed), why));
      return;
    }
    if (const std::string why = why_gone(landing, target.table->columns.value_or(std::vector<std::string>{}));
        !why.empty() && !is_lenient_ && (landing.is_latest || !is_new))
      throw bad_configuration(why + ", or take it out of columns:");
    const std::size_t gap = std::exchange(passed_over_[&feed], 0);
    if (gap > 1) say(fmt::format("{}: and over {} after it", target.name(), count_of(gap - 1, "landing")));
    take({duck_, blueprint_.vault.hash, feed, landing, is_lenient_, gap > 0}, target);
    std::tie(feed.record.seen_snapshot, feed.record.seen_run) = std::pair{landing.snapshot, landing.run};
  }

  void take(Arrival arrival, Target& target) {
    const bool has_versions = target.table->has_versions();
    const Target& parent = has_versions ? *target.parents.front() : target;
    const auto [entry, is_first] =
        entered_.try_emplace({&parent, arrival.feed.key, arrival.feed.record.seen_run});
    const bool enters = is_first || is_lenient_;
    if (enters || has_versions) entry->second = hold_arrivals(arrival, target);
    if (enters) enter_keys(arrival, parent);
    if (target.table->kind == VaultTable::Kind::satellite) add_versions(arrival, target);
    if (target.table->kind == VaultTable::Kind::status) add_comings_and_goings(arrival, target);

    const auto warn = [&](std::int64_t rows, const char* why) {
      if (rows > 0)
        say(fmt::format("{}: warning: leaves out {} of {}, {}", target.name(),
                        count_of(static_cast<std::size_t>(rows), "row"),
                        name_of(arrival.landing, arrival.feed), why));
      target.rows.rejected += rows;
    };
    warn(entry->second.rejected, "with no business key");
    warn(arrival.left_out, "with the hash key of another key, or in no order");
    target.rows.read += entry->second.read;
  }

  Duck& duck_;
  Blueprint& blueprint_;
  const LoadName& load_;
  bool is_lenient_;
  std::map<const Feed*, std::size_t> passed_over_;  // Since the last that it read.
  // Of this landing: which columns have entered which hub or link, from which run on.
  std::map<std::tuple<const Target*, Places, RunId>, RowCounts> entered_;
};

}  // namespace

void read_landings(Duck& duck, Blueprint& blueprint, const LoadName& load, bool is_lenient) {
  for (const Target& target : blueprint.targets) hold_fresh_rows(duck, target);
  LandingReader reader{duck, blueprint, load, is_lenient};
  for (const SourceLanding& landing : blueprint.landings) reader.read(landing);
  for (Target& target : blueprint.targets) target.rows.inserted = duck.count(new_rows(target));
}

}  // namespace freshet::worker
