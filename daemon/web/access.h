// Who may ask for what. /metrics and the probes are open to all, as they hold no log and no row. Any other
// route needs the token, unless the server listens on loopback and has none.
#pragma once

#include <string>
#include <string_view>

namespace freshet {

class Access {
 public:
  // An empty `token` is none.
  Access(bool listens_on_loopback, std::string token)
      : open_to_all_{listens_on_loopback && token.empty()}, token_{std::move(token)} {}

  // `authorization` is the request's header of that name.
  [[nodiscard]] bool allows(std::string_view path, std::string_view authorization) const;

  [[nodiscard]] std::string how_to_get_in() const;

 private:
  bool open_to_all_;
  std::string token_;
};

// Whether a bound socket can be reached only from this host.
bool is_on_loopback(int socket);

}  // namespace freshet
