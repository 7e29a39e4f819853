#include "supervisor/run_log.h"

#include "support/checks.h"
#include "support/scratch_folder.h"

namespace freshet {
namespace {

TEST_CASE("a secret is hidden wherever the reads happen to split it") {
  const std::string output =
      "user hunt, password hunter2, again hunter2hunter2, token hunter2-long, end hunte";
  for (std::size_t size = 1; size <= output.size(); ++size) {
    Redactor redactor{{"hunter2", "hunter2-long", "a"}};
    std::string shown;
    for (std::size_t at = 0; at < output.size(); at += size) shown += redactor.feed(output.substr(at, size));
    CHECK(shown + redactor.finish() == "user hunt, password ***, again ******, token ***, end hunte");
  }
}

TEST_CASE("each line of a key file is hidden") {
  CHECK(Redactor{{"first-line\nsecond-line"}}.feed("second-line, first-line\n") == "***, ***\n");
}

TEST_CASE("a log over its cap keeps its start and its end") {
  const ScratchFolder folder;
  const fs::path path = folder.path() / "1.log";
  RunLog log{path, 20'000};
  log.append("first\n");
  for (int line = 0; line < 10'000; ++line) log.append("filler filler\n");
  log.append("the cause");
  log.note("stopped");
  log.finish();

  const std::string text = read_file(path, 20'000);
  CHECK(text.starts_with("first\n"));
  CHECK_SAYS(text, "bytes are left out here");
  CHECK(text.ends_with("the cause\nfreshet: stopped\n"));
}

TEST_CASE("no part of a secret is left in a log over its limit, wherever the log is cut") {
  const ScratchFolder folder;
  const std::string secret = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  for (std::size_t shift = 0; shift <= secret.size(); ++shift) {
    RunLog log{folder.path() / "run.log", 2'000};
    log.hide({secret});
    std::string output;
    for (int line = 0; line < 1'000; ++line) output += secret + ".";
    output += std::string(shift, '.') + "the end";
    for (std::size_t at = 0; at < output.size(); at += 97 + shift) log.append(output.substr(at, 97 + shift));
    log.finish();

    const std::string text = read_file(folder.path() / "run.log", 2'000);
    CHECK(text.find_first_of(secret) == std::string::npos);
    CHECK_SAYS(text, "bytes are left out here");
    CHECK(text.ends_with("***." + std::string(shift, '.') + "the end"));
  }
}

TEST_CASE("a full disk is remembered, not thrown") {
  RunLog log{"/dev/full", 20'000};
  log.append("output");
  CHECK(log.problem() == "No space left on device");
}

}  // namespace
}  // namespace freshet
