// doctest, with short ways to write instants, and failures that print them.
#pragma once

#include <doctest/doctest.h>

#include <optional>
#include <string>
#include <vector>

#include "schedule/zone.h"

namespace freshet {

using Lines = std::vector<std::string>;

// "2027-10-31 00:30", in UTC.
inline Instant utc(const std::string& text) { return Zone{}.parse(text).value(); }

inline Zone zone(const std::string& name) { return Zone::named(name).value(); }

}  // namespace freshet

template <>
struct doctest::StringMaker<freshet::Instant> {
  static String convert(freshet::Instant instant) { return freshet::format_utc(instant).c_str(); }
};

template <>
struct doctest::StringMaker<freshet::Lines> {
  static String convert(const freshet::Lines& lines) {
    std::string all = "{";
    for (const std::string& line : lines) all += "\n    " + line;
    return (all + "}").c_str();
  }
};

// Fails unless `text` holds `part`, and shows both.
#define CHECK_SAYS(text, part) CHECK(doctest::String{std::string{text}.c_str()} == doctest::Contains{part})
