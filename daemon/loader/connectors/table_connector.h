// The connector for any Source whose entities are tables: `extract: full` and `extract: incremental`.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "loader/connectors/connector.h"
#include "loader/context/load_context.h"
#include "loader/sources/source.h"

namespace freshet::loader {

using SourceFactory = std::function<std::unique_ptr<Source>()>;

class TableConnector : public Connector {
 public:
  explicit TableConnector(SourceFactory connect) : connect_{std::move(connect)} {}

  std::unique_ptr<Source> open_source(LoadContext& /*context*/, const Entity& /*entity*/) override {
    last_source_.reset();  // To stay within max_connections.
    return connect_();
  }
  PreparedLandings prepare_landings(LoadContext& context, const AtomicEntityGroup& group,
                                    EntityWatermarks& states) override;
  void discover(const std::function<void(const DiscoveredEntity&)>& report) override;

 private:
  std::unique_ptr<Source> reuse_or_connect();

  SourceFactory connect_;
  // Signing in can take longer than reading a small table.
  std::unique_ptr<Source> last_source_;
  BootClock::time_point last_source_used_at_;
};

std::unique_ptr<Connector> make_table_connector(SourceFactory connect);

}  // namespace freshet::loader
