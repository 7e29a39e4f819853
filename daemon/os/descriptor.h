// An owned file descriptor, and the error that every failed system call becomes.
#pragma once

#include <string>
#include <utility>

namespace freshet {

// Throws std::system_error for the current errno: "<doing>: No such file or directory".
[[noreturn]] void throw_errno(const std::string& doing);

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_{fd} {}
  Descriptor(Descriptor&& other) noexcept : fd_{other.release()} {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  // Takes the result of a system call that returns a descriptor, or throws what went wrong.
  static Descriptor checked(int result, const std::string& doing);

  [[nodiscard]] int get() const { return fd_; }
  [[nodiscard]] int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// A copy that is close-on-exec, and numbered `at_least` or higher.
Descriptor duplicate(int fd, int at_least = 0);

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};
Pipe make_pipe();

}  // namespace freshet
