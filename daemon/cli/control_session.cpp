#include "cli/control_session.h"

#include <fmt/core.h>

#include "contract/source_file.h"
#include "contract/spelling.h"
#include "control/private_postgres.h"
#include "control/schema.h"

namespace freshet::cli {
namespace {

constexpr std::size_t longest_reason = 1'000;

DatabaseAddress reach(DatabaseAddress address, ControlSession::Setup setup) {
  if (!address.is_private()) return address;
  const PrivatePostgres postgres{address};
  if (setup == ControlSession::Setup::create_if_missing) {
    postgres.start();
  } else if (!postgres.running()) {
    throw std::runtime_error{
        postgres.exists()
            ? fmt::format("the private Postgres in {} is not running; {}", address.state_dir.string(),
                          postgres.how_to_start())
            : fmt::format("there is no database in {}; give the daemon's --state-dir or --database, or start "
                          "`freshet daemon`",
                          address.state_dir.string())};
  }
  return address;
}

}  // namespace

ControlSession::ControlSession(DatabaseAddress address, Setup setup)
    : address_{reach(std::move(address), setup)}, database_{address_} {
  if (setup == Setup::create_if_missing) migrations_applied_ = migrate(database_);
  require_current_schema(database_);
  refresh();
}

const Contract& ControlSession::contract() const {
  if (!mirror_.config())
    throw std::runtime_error{
        "no config is active yet; start `freshet daemon`, or run `freshet reload --config DIR`"};
  return mirror_.config()->contract;
}

Zone ControlSession::zone() const { return mirror_.config() ? mirror_.config()->contract.zone : Zone{}; }

LoadName ControlSession::known_load(const std::string& name) const {
  LoadName load{name};
  if (mirror_.states().contains(load)) return load;
  std::vector<LoadName> known;
  for (const auto& [other, state] : mirror_.states()) known.push_back(other);
  throw no_such_load(load, known);
}

Action ControlSession::action(const std::string& load, const std::string& reason) const {
  if (reason.size() > longest_reason || reason.find('\n') != std::string::npos ||
      decode_source("", reason).text != reason) {
    throw std::invalid_argument{
        fmt::format("--reason must be one line of UTF-8 text, of at most {} bytes", longest_reason)};
  }
  return {known_load(load), std::string{trim(reason)}};
}

}  // namespace freshet::cli
