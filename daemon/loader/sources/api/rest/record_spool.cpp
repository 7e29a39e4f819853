// A block holds whole records. A record is its values that are not null, and then `end_of_record`. A value is
// the index of its column, its size and its text.
#include "loader/sources/api/rest/record_spool.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "config/model/api.h"
#include "loader/duckdb/lossless_cast.h"
#include "loader/duckdb/types.h"
#include "loader/reporting/errors.h"
#include "loader/sources/files/formats/column_union.h"
#include "loader/sources/files/values/iso_values.h"
#include "loader/sources/significant_digits.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

constexpr std::uint32_t end_of_record = std::numeric_limits<std::uint32_t>::max();
constexpr std::size_t spool_block_bytes = std::size_t{1} << 20U;

// The first four are in the order of IsoTimeKind.
enum class InferredType : unsigned { text, date, timestamp, instant, boolean, integer, fraction };
constexpr std::array inferred_type_names{"VARCHAR", "DATE",   "TIMESTAMP", timestamptz_type,
                                         "BOOLEAN", "BIGINT", "DOUBLE"};

bool fits_a_double(const std::string& number) {
  if (number.find_first_of(".eE") == std::string::npos) return false;  // A whole number of more than 63 bits.
  if (number.size() <= 15 && number.find_first_of("eE") == std::string::npos) return true;
  return significant_digits(number) ==
         significant_digits(fmt::to_string(std::strtod(number.c_str(), nullptr)));
}

InferredType infer_type(const JsonValue& value) {
  if (value.kind == JsonValue::Kind::boolean) return InferredType::boolean;
  if (value.kind == JsonValue::Kind::integer) return InferredType::integer;
  if (value.kind == JsonValue::Kind::number)
    return fits_a_double(value.text) ? InferredType::fraction : InferredType::text;
  return static_cast<InferredType>(iso_time_kind(value.text));
}

// Nothing unless the text is a number that gives a time before the year 5000.
std::optional<JsonValue> from_unix_time(const std::string& text, Duration unit) {
  char* end = nullptr;
  const long double microseconds = std::strtold(text.c_str(), &end) * static_cast<long double>(unit.count());
  if (text.empty() || *end != '\0' || !(std::abs(microseconds) < 9e16L)) return std::nullopt;
  return JsonValue{.kind = JsonValue::Kind::string,
                   .text = format_utc(Instant{Duration{std::llround(microseconds)}})};
}

void append_number(std::string& block, std::size_t number) {
  const auto narrow = static_cast<std::uint32_t>(number);
  block.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
}

class SpooledRows final : public RowStream {
 public:
  // `wanted` has the index in the spool of each column.
  SpooledRows(const EncryptedBlockFile& blocks, std::vector<std::size_t> wanted, std::size_t width)
      : blocks_{blocks}, wanted_{std::move(wanted)}, values_(width) {}

  bool next() override {
    if (rest_.empty() && next_block_ == blocks_.size()) return false;
    if (rest_.empty()) rest_ = block_ = blocks_.read(next_block_++);
    std::ranges::fill(values_, std::nullopt);
    for (std::uint32_t index = take_number(); index != end_of_record; index = take_number()) {
      const std::uint32_t size = take_number();
      values_[index] = rest_.substr(0, size);
      rest_.remove_prefix(size);
    }
    return true;
  }

  std::optional<std::string_view> cell(std::size_t column, bool /*as_bytes*/) override {
    return values_[wanted_[column]];
  }
  [[nodiscard]] std::size_t column_count() const override { return wanted_.size(); }

 private:
  std::uint32_t take_number() {
    std::uint32_t number = 0;
    std::memcpy(&number, rest_.data(), sizeof number);
    rest_.remove_prefix(sizeof number);
    return number;
  }

  const EncryptedBlockFile& blocks_;
  std::vector<std::size_t> wanted_;
  std::vector<std::optional<std::string_view>> values_;
  std::size_t next_block_ = 0;
  std::string block_;
  std::string_view rest_;
};

}  // namespace

RecordSpool::RecordSpool(const Entity& entity, const fs::path& folder) : entity_{entity}, blocks_{folder} {
  for (const auto& [name, options] : entity.columns)
    std::ranges::copy_if(options.from, std::back_inserter(picked_pointers_),
                         [](const std::string& from) { return from.starts_with('/'); });
}

std::size_t RecordSpool::index_of(const std::string& key) {
  if (const auto known = indexes_by_key_.find(key); known != indexes_by_key_.end()) return known->second;
  if (indexes_by_key_.size() == max_columns)
    throw bad_data_error(fmt::format("its records have more than the limit of {} keys", max_columns));
  const std::string name = key.empty() ? "column_1" : key;
  const auto [known, is_new] =
      indexes_by_lake_name_.try_emplace(column_match_key(entity_, name), columns_.size());
  if (is_new) {
    Column& column = columns_.emplace_back(Column{name, entity_.options_of(name).exclude});
    const std::string& format = entity_.rest->watermark_format;
    const bool is_cursor =
        contains_ignoring_case(entity_.cursor, name) || contains_ignoring_case(entity_.cursor, known->first);
    if (is_cursor && format.starts_with("unix_"))
      column.unix_time_unit = format == "unix_seconds" ? Duration{1s} : 1ms;
  }
  return indexes_by_key_[key] = known->second;
}

void RecordSpool::add_value(const std::string& key, const JsonValue& value) {
  const std::size_t index = index_of(key);
  Column& column = columns_[index];
  if (column.is_excluded) return;
  if (std::exchange(column.last_record, records_) == records_)
    throw bad_data_error(
        fmt::format("a record has {} and another key that would both land as {}; give one of them another "
                    "name with from:",
                    quote(key), entity_.lake_column_name(column.name)));
  if (value.kind == JsonValue::Kind::null) return;

  const auto time =
      column.unix_time_unit > 0s ? from_unix_time(value.text, column.unix_time_unit) : std::nullopt;
  const JsonValue& landed = time ? *time : value;
  column.types |= 1U << static_cast<unsigned>(infer_type(landed));
  if (landed.kind == JsonValue::Kind::integer && landed.text.size() > 15) column.has_long_integer = true;
  const std::string json = landed.is_nested() ? landed.to_json() : "";
  const std::string& text = landed.is_nested() ? json : landed.text;
  append_number(block_, index);
  append_number(block_, text.size());
  block_ += text;
}

void RecordSpool::add(const JsonValue& record, const std::string& parent) {
  for (const JsonValue& value : record.children) add_value(value.key, value);
  for (const std::string& pointer : picked_pointers_) {
    if (const JsonValue* value = record.find(pointer)) add_value(pointer, *value);
  }
  if (!parent.empty()) add_value(parent_column, {.kind = JsonValue::Kind::string, .text = parent});
  append_number(block_, end_of_record);
  ++records_;
  if (block_.size() >= spool_block_bytes) blocks_.append(std::exchange(block_, {}));
}

std::vector<SourceColumn> RecordSpool::columns() const {
  std::vector<SourceColumn> described;
  for (const Column& column : columns_) {
    std::string type;
    for (unsigned bit = 0; bit < inferred_type_names.size(); ++bit) {
      if ((column.types >> bit & 1U) != 0) type = common_inferred_type(type, inferred_type_names.at(bit));
    }
    if ((type == "DOUBLE" && column.has_long_integer) || column.name == parent_column) type = "VARCHAR";
    described.push_back({.name = column.name, .type = type, .is_text = true, .is_inferred = true});
  }
  return described;
}

bool RecordSpool::has_long_integer(const std::string& column) const {
  const auto index = indexes_by_lake_name_.find(column_match_key(entity_, column));
  return index != indexes_by_lake_name_.end() && columns_[index->second].has_long_integer;
}

std::unique_ptr<RowStream> RecordSpool::read(const std::vector<ColumnMapping>& columns) {
  if (!block_.empty()) blocks_.append(std::exchange(block_, {}));
  std::vector<std::size_t> wanted;
  for (const ColumnMapping& column : columns) {
    const auto index = indexes_by_lake_name_.find(column_match_key(entity_, column.source.name));
    wanted.push_back(index != indexes_by_lake_name_.end() ? index->second : columns_.size());
  }
  return std::make_unique<SpooledRows>(blocks_, std::move(wanted), columns_.size() + 1);
}

}  // namespace freshet::loader
