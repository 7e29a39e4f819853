// The dsn of a MySQL or MariaDB source.
#pragma once

#include <map>
#include <string>

namespace freshet::worker {

// From mysql://user:password@host:3306/database?ssl_mode=required, or from "host=... user=...". Its keys are
// host, port, socket, user, password, database, ssl_mode and ssl_ca. Throws, without quoting it, if it is
// neither.
std::map<std::string, std::string> parse_mysql_address(const std::string& dsn);

}  // namespace freshet::worker
