// Hash keys and hashdiffs, as SQL. A stored vault depends on every byte of these rules: never change one.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace freshet::loader {

struct BusinessKeyPart {
  std::string value;                   // As SQL.
  std::optional<bool> case_sensitive;  // From its hub. Only `true` changes the hash.
};
using BusinessKeyParts = std::vector<BusinessKeyPart>;

// `hash` is md5 or sha256. The key 1 gives c4ca4238a0b923820dcc509a6f75849b, as in vaults that other tools
// build.
std::string hash_key_sql(const std::string& hash, const BusinessKeyParts& parts);

// Whether every part is NULL or blank.
std::string is_blank_key_sql(const BusinessKeyParts& parts);

// A query for the hash keys of blank keys, with any number of parts.
std::string blank_hash_keys_sql(const std::string& hash);

// The hash key of a ghost record, which is all zeros.
std::string ghost_hash_key_sql(const std::string& hash);

// The key as a text such as ('A||B', 'C'). Unlike hash keys, two such texts are equal only if the keys are
// the same.
std::string business_key_text_sql(const BusinessKeyParts& parts);

struct HashdiffColumn {
  std::string name;
  std::string value;
};

// The order of the columns does not count, and neither does a column that is NULL.
std::string hashdiff_sql(const std::string& hash, std::vector<HashdiffColumn> columns);

// Whether a key's text, and so its hash, stays as it is when its column goes from one type to the other.
bool type_change_preserves_key_hash(const std::string& before, const std::string& after);

}  // namespace freshet::loader
