// The flags of the commands that serve HTTP.
#pragma once

#include "cli/command.h"
#include "contract/spelling.h"
#include "web/server.h"

namespace freshet::cli {

class ServerFlags {
 public:
  void declare(Flags& flags) {
    flags.setting("--listen", "FRESHET_LISTEN", "HOST:PORT", listen_,
                  "For /metrics, /healthz and /readyz. Default: 127.0.0.1:9477");
    flags.setting("--token-file", "FRESHET_TOKEN_FILE", "FILE", token_file_,
                  "Holds the bearer token for every other route. Off loopback, they are closed without one");
  }

  [[nodiscard]] WebServer bind() const { return {listen_, token()}; }

  // Throws what would keep a server from starting, short of a port that is taken.
  void check() const {
    WebServer::check_address(listen_);
    static_cast<void>(token());
  }

 private:
  // A header cannot carry the spaces around it.
  [[nodiscard]] std::string token() const { return std::string{trim(read_credential(token_file_, "token"))}; }

  std::string listen_ = "127.0.0.1:9477";
  std::string token_file_;
};

}  // namespace freshet::cli
