// An observation in Prometheus's text format. Names and labels here are a promise to users' alert rules.
#pragma once

#include <functional>
#include <string_view>

#include "monitor/observation.h"

namespace freshet {

// Calls `write` with each part of the text, which can have hundreds of megabytes in all.
void render_metrics(const MonitorObservation& observation,
                    const std::function<void(std::string_view)>& write);

}  // namespace freshet
