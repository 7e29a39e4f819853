#include "web/access.h"

#include <netinet/in.h>
#include <openssl/crypto.h>
#include <sys/socket.h>

#include "contract/spelling.h"

namespace freshet {

bool Access::allows(std::string_view path, std::string_view authorization) const {
  if (open_to_all_ || path == "/metrics" || path == "/healthz" || path == "/readyz") return true;
  constexpr std::string_view scheme = "bearer ";
  if (token_.empty() || lower_case(authorization.substr(0, scheme.size())) != scheme) return false;
  const std::string_view given = trim(authorization.substr(scheme.size()));
  return given.size() == token_.size() && ::CRYPTO_memcmp(given.data(), token_.data(), token_.size()) == 0;
}

std::string Access::how_to_get_in() const {
  return token_.empty()
             ? "off loopback this route needs a token, and the server has none; give it --token-file"
             : "this route needs the header Authorization: Bearer TOKEN";
}

bool is_on_loopback(int socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (::getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0) return false;
  if (address.ss_family == AF_INET6)
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<sockaddr_in6&>(address).sin6_addr);
  return ntohl(reinterpret_cast<sockaddr_in&>(address).sin_addr.s_addr) >> 24U == IN_LOOPBACKNET;
}

}  // namespace freshet
