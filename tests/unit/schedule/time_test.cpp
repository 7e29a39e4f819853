#include "support/checks.h"

namespace freshet {
namespace {

TEST_CASE("an instant is written in UTC, with a fraction only where it has one") {
  CHECK(format_utc(utc("2027-01-05 04:00")) == "2027-01-05T04:00:00Z");
  CHECK(format_utc(utc("2027-01-05 04:00") + 120ms) == "2027-01-05T04:00:00.120000Z");
}

TEST_CASE("a time without an offset is read in the zone") {
  const Zone mexico = zone("America/Mexico_City");
  CHECK(mexico.parse("2027-01-05") == utc("2027-01-05 06:00"));
  CHECK(mexico.parse("2027-01-05T04:00:00Z") == utc("2027-01-05 04:00"));
  CHECK(mexico.parse("2027-01-05T04:00Z") == utc("2027-01-05 04:00"));
  CHECK(mexico.parse("2027-01-05 04:00:00+01:00") == utc("2027-01-05 03:00"));
  CHECK(!mexico.parse("2027-02-30"));
  CHECK(!mexico.parse("05/01/2027"));
}

TEST_CASE("only IANA names are zones") {
  for (const char* name :
       {"localtime", "/etc/localtime", "../zoneinfo/UTC", "right/UTC", "Fixed/UTC+01:00:00", "America", ""}) {
    CHECK_MESSAGE(!Zone::named(name), name);
  }
}

TEST_CASE("a duration shows its two largest units") {
  CHECK(Lines{format_duration(90s), format_duration(20min), format_duration(25h + 59s),
              format_duration(180h)} == Lines{"1m 30s", "20m", "25h", "7d 12h"});
}

}  // namespace
}  // namespace freshet
