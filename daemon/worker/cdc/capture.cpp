#include "worker/cdc/capture.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "contract/sources.h"
#include "control/slots.h"
#include "worker/cdc/change_log.h"
#include "worker/failure.h"
#include "worker/landing/intake.h"
#include "worker/output.h"
#include "worker/sql_text.h"
#include "worker/tasks.h"

namespace freshet::worker {
namespace {

// With the entity's name, as the failure of one is that of all.
template <typename Step>
auto about(const Entity& entity, Step step) {
  try {
    return step();
  } catch (const Failure& failure) {
    throw Failure{failure.exit_code(), entity.name + ": " + failure.what()};
  }
}

std::optional<SlotRecord> find_slot(Database& database, const LoadName& load) {
  const std::vector<SlotRecord> slots = list_slots(database);
  const auto found = std::ranges::find(slots, load, &SlotRecord::load);
  return found == slots.end() ? std::nullopt : std::optional{*found};
}

Slot open_slot(const Job& job, const std::string& name) {
  return {postgres_conninfo(source_address(load_of(job).landing()->connection)), name};
}

// Changes from before a column was dropped or renamed still carry it. They go before _op and _position.
void keep_old_columns(Shape& shape, const Entity& entity) {
  for (const std::string& name : shape.gone) {
    const std::string& type = shape.table->find(name)->type;
    if (!entity.options_of(name).exclude)
      shape.columns.insert(shape.columns.end() - 2, {{name, type}, name, type});
  }
}

// Hands each message to the logs of its table, unless the lake has it already or it is for the next run.
struct Router {
  struct Route {
    ChangeLog& log;
    Lsn from;
  };

  std::multimap<std::uint32_t, Route> routes;
  Lsn until{};
  Lsn commit{};
  std::int64_t counter = 0;

  void to_the_logs_of(std::uint32_t table, const auto& act) {
    for (auto [route, end] = routes.equal_range(table); route != end; ++route) act(route->second);
  }
  [[nodiscard]] bool is_wanted(const Route& route) const { return route.from <= commit && commit < until; }

  void operator()(const pgoutput::Begin& begin) { std::tie(commit, counter) = std::pair{begin.commit, 0}; }
  void operator()(const pgoutput::Relation& relation) {
    to_the_logs_of(relation.id, [&](Route& route) { route.log.describe(relation); });
  }
  void operator()(const pgoutput::Change& change) {
    to_the_logs_of(change.relation, [&](Route& route) {
      if (is_wanted(route)) route.log.add(change, commit, counter);
    });
  }
  void operator()(const pgoutput::Truncate& truncate) {
    for (const std::uint32_t table : truncate.relations) {
      to_the_logs_of(table, [&](Route& route) {
        if (is_wanted(route)) route.log.truncate(commit, counter);
      });
    }
  }
  void operator()(pgoutput::Other /*nothing*/) {}
};

}  // namespace

std::vector<const Entity*> captured_entities(const Landing& landing) {
  std::vector<const Entity*> entities;
  for (const Entity& entity : landing.entities) {
    if (entity.extract == Entity::Extract::cdc) entities.push_back(&entity);
  }
  return entities;
}

Capture::Capture(Workshop& workshop)
    : workshop_{workshop},
      dsn_{source_address(workshop.load.landing()->connection)},
      name_{slot_name(workshop.load.name, find_lake(workshop.control.get()).value_or(LakeIdentity{}).id)},
      slot_{postgres_conninfo(dsn_), name_} {}

std::vector<Delivery> Capture::take_in(States& states) {
  const bool dry_run = workshop_.job.lake.dry_run;
  slot_.require_readiness();
  std::vector<Delivery> deliveries;
  for (const Entity* entity : captured_entities(*workshop_.load.landing())) {
    Delivery& delivery = deliveries.emplace_back(
        Delivery{.entity = *entity, .before = states[entity->name], .now = host_now()});
    members_.push_back(about(*entity, [&] { return look_at(delivery); }));
  }
  if (!dry_run) slot_.evict_its_reader();
  require_no_gap(deliveries);

  std::optional<Slot::Start> start;
  if (!dry_run) {
    publish();
    record_slot(workshop_.control.get(), workshop_.load.name, name_);
    const bool is_first =
        std::ranges::none_of(members_, [](const Member& member) { return member.position.has_value(); });
    if (std::ranges::any_of(members_, &Member::is_copied))
      start = is_first ? slot_.create_anew() : slot_.start_beside();
  }
  target_ = start ? start->lsn : slot_.end_of_log();
  slot_.disconnect();
  for (std::size_t index = 0; index < deliveries.size(); ++index)
    about(deliveries[index].entity,
          [&] { shape_and_copy(deliveries[index], members_[index], start ? start->snapshot : ""); });
  start.reset();

  for (std::size_t index = 0; index < deliveries.size(); ++index) {
    if (inspect_table(slot_.session(), deliveries[index].entity) != members_[index].table)
      throw std::runtime_error{members_[index].table.name + " was altered while it was read"};
    deliveries[index].after.watermark = to_text(target_);
  }
  if (!std::ranges::all_of(members_, &Member::is_copied)) read_changes(deliveries);
  return deliveries;
}

// A replica is copied again when its columns change: a default, or a new type, changes rows with no word in
// the log.
Capture::Member Capture::look_at(Delivery& delivery) {
  const Entity& entity = delivery.entity;
  Member member{inspect_table(slot_.session(), entity)};
  delivery.replica_identity = member.table.key;
  delivery.shape.table = workshop_.find_table(entity);
  if (delivery.shape.table) member.position = parse_lsn(delivery.before.watermark);
  const std::string types = each(entity.columns, "", [](const auto& entry) { return entry.second.type; });
  delivery.after.fingerprint = sha256_of(fmt::format(
      "{}\n{}\n{}", entity.lake_table(), fmt::join(entity.table, "."),
      entity.write == Entity::Write::merge
          ? fmt::format("{} {} {}", member.table.layout, types, word_for(schema_words, entity.schema))
          : ""));
  member.is_copied = !member.position || delivery.before.fingerprint != delivery.after.fingerprint;
  return member;
}

void Capture::require_no_gap(const std::vector<Delivery>& deliveries) {
  const auto state = slot_.state();
  const std::vector<std::uint32_t> published = slot_.published();
  for (std::size_t index = 0; index < members_.size(); ++index) {
    const Member& member = members_[index];
    if (!member.position) continue;
    std::string why;
    if (!state || state->is_lost) {
      why = fmt::format("the slot {} {}", name_,
                        state ? "has lost its WAL to max_slot_wal_keep_size" : "is gone");
    } else if (state->confirmed > member.position || slot_.end_of_log() < member.position) {
      why = fmt::format("the slot {} is at {}, and the lake at {}, as when a slot is dropped and made again",
                        name_, to_text(state->confirmed), to_text(*member.position));
    } else if (!member.is_copied && std::ranges::count(published, member.table.id) == 0) {
      why = fmt::format("{} is no longer in the publication {}, as when it is dropped and made again",
                        member.table.name, name_);
    }
    if (!why.empty())
      throw bad_configuration(
          fmt::format("changes of {} may have been missed: {}; `freshet lake reset {}` has the next run take "
                      "a new snapshot",
                      deliveries[index].entity.name, why, workshop_.load.name.text()));
  }
}

void Capture::publish() {
  const std::vector<std::uint32_t> listed = slot_.published();
  std::set<std::uint32_t> wanted;
  std::vector<std::string> names;
  for (const Member& member : members_) {
    if (wanted.insert(member.table.id).second) names.push_back(member.table.name);
  }
  if (wanted != std::set<std::uint32_t>{listed.begin(), listed.end()}) slot_.publish(names);
}

void Capture::shape_and_copy(Delivery& delivery, const Member& member, const std::string& snapshot) {
  const Entity& entity = delivery.entity;
  // One connection holds the snapshot.
  const auto source =
      open_postgres(dsn_, std::max(workshop_.load.landing()->connection.max_connections - 1, 1), snapshot);
  std::vector<SourceColumn> columns = source->describe(entity);
  const bool is_a_log = entity.write == Entity::Write::append;
  if (is_a_log) {
    columns.push_back({operation_column, "VARCHAR", "'copy'::text"});
    columns.push_back({position_column, "VARCHAR", literal(position_text(target_, 0)) + "::text"});
  }
  delivery.shape = plan_shape(entity, std::move(columns), std::move(delivery.shape.table));
  static_cast<void>(delivery.shape.places_of(member.table.key, "replica identity"));
  if (is_a_log && !member.is_copied) keep_old_columns(delivery.shape, entity);
  if (!member.is_copied) return;
  Reader reader{workshop_.duck, *source, entity, workshop_.job.lake.watched};
  delivery.batch = read_whole(workshop_, reader, delivery);
  const Extract extract{.duck = workshop_.duck,
                        .reader = &reader,
                        .entity = entity,
                        .shape = delivery.shape,
                        .batch = delivery.batch,
                        .now = delivery.now};
  delivery.changes = is_a_log ? extract.insert_all() : plan_merge(extract);
  delivery.changes.rows.read = delivery.batch.rows;
}

void Capture::read_changes(std::vector<Delivery>& deliveries) {
  std::map<std::size_t, ChangeLog> logs;
  Router router{.until = target_};
  for (std::size_t index = 0; index < deliveries.size(); ++index) {
    const Member& member = members_[index];
    const Shape& shape = deliveries[index].shape;
    if (member.is_copied) continue;
    ChangeLog& log = logs.try_emplace(index, workshop_.duck, deliveries[index].entity, shape,
                                      shape.places_of(member.table.key, "key"))
                         .first->second;
    router.routes.emplace(member.table.id, Router::Route{log, member.position.value()});
  }
  const Progress progress{"the log", {}, workshop_.job.lake.watched};
  slot_.peek(target_, [&router](std::string_view message) { std::visit(router, pgoutput::decode(message)); });
  for (auto& entry : logs) {
    Delivery& delivery = deliveries[entry.first];
    delivery.changes = about(delivery.entity, [&] {
      return entry.second.plan(
          {.duck = workshop_.duck, .entity = delivery.entity, .shape = delivery.shape, .now = delivery.now});
    });
  }
}

void Capture::confirm() {
  slot_.advance(target_);
  record_retained_wal(workshop_.control.get(), workshop_.load.name,
                      slot_.state().value_or(Slot::State{}).retained_bytes);
}

int measure_slot(const Job& job) {
  ::alarm(60);  // Nothing supervises it.
  Database database{job.database};
  const auto state = open_slot(job, find_slot(database, job.load).value().name).state();
  record_retained_wal(database, job.load, state ? state->retained_bytes : 0);
  return 0;
}

int release_slot(const Job& job) {
  Database database{job.database};
  States states = read_entity_states(database, job.load, {});
  const Load load = load_of(job);
  if (std::ranges::any_of(captured_entities(*load.landing()), [&](const Entity* entity) {
        return parse_lsn(states[entity->name].watermark).has_value();
      }))
    return 0;
  const std::string name = find_slot(database, job.load).value().name;
  open_slot(job, name).drop();
  forget_slot(database, job.load);
  say(fmt::format("its slot {} is dropped, and the source keeps no more WAL for it", name));
  return 0;
}

}  // namespace freshet::worker
