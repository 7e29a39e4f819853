#include "os/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace freshet {

void throw_errno(const std::string& doing) { throw std::system_error{errno, std::generic_category(), doing}; }

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

Descriptor Descriptor::checked(int result, const std::string& doing) {
  if (result < 0) throw_errno(doing);
  return Descriptor{result};
}

Descriptor duplicate(int fd, int at_least) {
  return Descriptor::checked(::fcntl(fd, F_DUPFD_CLOEXEC, at_least), "cannot duplicate a descriptor");
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  return {Descriptor{ends[0]}, Descriptor{ends[1]}};
}

}  // namespace freshet
