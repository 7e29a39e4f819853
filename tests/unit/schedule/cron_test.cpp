#include "schedule/cron.h"

#include "support/checks.h"

namespace freshet {
namespace {

Cron parsed(const std::string& expression) { return std::get<Cron>(parse_cron(expression)); }
std::string problem(const std::string& expression) { return std::get<std::string>(parse_cron(expression)); }

TEST_CASE("cron takes lists, ranges, steps, names and nicknames") {
  CHECK(parsed("0,10-12,40-59/10 * * * *").minutes.to_ullong() ==
        (1ULL | 7ULL << 10U | 1ULL << 40U | 1ULL << 50U));
  CHECK(parsed("0 */8 * * *").hours.to_ulong() == 0x010101);
  CHECK(parsed("0 0 * JAN,mar-May *").months.to_ulong() == 0b111010);
  CHECK(parsed("0 0 * * mon-fri").weekdays.to_ulong() == 0b0011111);
  CHECK(parsed("0 0 * * fri-sun").weekdays.to_ulong() == 0b1110000);
  CHECK(parsed("0 0 * * 7").weekdays == parsed("@weekly").weekdays);
}

TEST_CASE("a bad cron expression says which field is wrong") {
  CHECK_SAYS(problem("0 0 4 * * *"), "five fields");
  CHECK_SAYS(problem("60 * * * *"), "minute is '60'");
  CHECK_SAYS(problem("0 22-2 * * *"), "runs backwards");
  CHECK_SAYS(problem("*/0 * * * *"), "step");
  CHECK_SAYS(problem("*/90 * * * *"), "from 1 to 59");
  CHECK_SAYS(problem("5/15 * * * *"), "needs a range");
  CHECK_SAYS(problem("0 0 1, * *"), "day of month is ''");
  CHECK_SAYS(problem("0 0 30 feb *"), "never occurs");
}

}  // namespace
}  // namespace freshet
