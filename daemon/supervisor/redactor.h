// Takes a run's secrets out of its output, even where one is split between two reads.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace freshet {

class Redactor {
 public:
  // A secret of several lines, such as a key file, is hidden line by line. A line under four bytes is not
  // hidden, because hiding every "1" would ruin the log and reveal the secret.
  explicit Redactor(const std::vector<std::string>& secrets = {});

  // What can be written now. An end that may be the start of a secret is held back.
  std::string feed(std::string_view output);

  // What was held back, at the end of the output.
  std::string finish();
  [[nodiscard]] std::size_t longest_secret() const { return secrets_.empty() ? 0 : secrets_.front().size(); }

 private:
  std::string release(bool more_may_come);

  std::vector<std::string> secrets_;  // Longest first.
  std::string first_bytes_;
  std::string pending_;
};

}  // namespace freshet
