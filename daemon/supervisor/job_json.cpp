#include "supervisor/job_json.h"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "config/yaml/config_file.h"
#include "control/schema.h"
#include "text/encodings.h"
#include "text/utf8.h"

namespace freshet {
namespace {

using Json = nlohmann::json;

constexpr int job_format = 2;

// Each lists a type's members once, for both directions.
void members(DatabaseAddress& address, auto member) {
  member("url", address.url);
  member("state_dir", address.state_dir);
  member("password", address.password);
  member("lake", address.lake);
}

void members(RunIdAndToken& run, auto member) {
  member("id", run.id);
  member("token", run.token);
}

void members(TextWithSecrets::Part& part, auto member) {
  member("source", part.source);
  member("text", part.text);
}

void members(TextWithSecrets& text, auto member) { member("parts", text.parts); }

void members(Command& command, auto member) {
  member("arguments", command.arguments);
  member("environment", command.environment);
  member("workdir", command.workdir);
}

void members(Trial& trial, auto member) {
  member("row_limit", trial.row_limit);
  member("live_lake", trial.live_lake);
  member("lacks_live_key", trial.lacks_live_key);
}

void members(LoaderTask& task, auto member) {
  member("action", task.action);
  member("arguments", task.arguments);
  member("load_file", task.load_file);
  member("domain", task.domain);
  member("renamed_from", task.renamed_from);
  member("zone", task.zone);
  member("environment", task.environment);
  member("on_a_terminal", task.on_a_terminal);
  member("json", task.json);
  member("dry_run", task.dry_run);
  member("trial", task.trial);
}

void members(HttpTask& task, auto member) { member("load_file", task.load_file); }

void members(DbtTask& task, auto member) {
  member("project", task.dbt.project);
  member("select", task.dbt.select);
  member("command", task.dbt.command);
  member("program", task.dbt.program);
  member("target", task.dbt.target);
  member("profiles_dir", task.dbt.profiles_dir);
  member("schema", task.dbt.schema);
  member("environment", task.dbt.environment);
  member("data_upstreams", task.data_upstreams);
  member("reads_live_source", task.reads_live_source);
}

void members(FileCondition& condition, auto member) { member("glob", condition.glob); }

void members(HttpCondition& condition, auto member) {
  member("url", condition.url);
  member("headers", condition.headers);
}

void members(KubernetesSettings& settings, auto member) {
  member("namespace", settings.kube_namespace);
  member("secret", settings.secret);
  member("pod_template", settings.pod_template);
  member("start_timeout_us", settings.start_timeout);
}

void members(RunTakeover& adoption, auto member) {
  member("is_cancelled", adoption.is_cancelled);
  member("time_used_us", adoption.time_used);
}

void members(Job& job, auto member) {
  member("database", job.database);
  member("config_folder", job.config_folder);
  member("load", job.load);
  member("run", job.run);
  member("slot_us", job.slot);
  member("attempt", job.attempt);
  member("origin", job.origin);
  member("zone", job.zone);
  member("slot_date", job.slot_date);
  member("previous_slot_us", job.previous_slot);
  member("last_success_us", job.last_success);
  member("task", job.task);
  member("measure_outputs", job.measure_outputs);
  member("kubernetes", job.kubernetes);
  member("writes_to_lake", job.writes_to_lake);
  member("adoption", job.adoption);
  member("waits_for_earlier_job", job.waits_for_earlier_job);
  member("daemon_pid", job.daemon);
  member("lease_us", job.lease);
  member("claim_sent_us_since_boot", job.claim_sent);
  member("timeout_us", job.timeout);
  member("kill_after_us", job.kill_after);
  member("max_log_bytes", job.max_log_bytes);
  member("memory_limit_bytes", job.memory_limit_bytes);
}

template <typename Value>
concept Number = std::is_arithmetic_v<Value> || std::is_enum_v<Value>;

struct JobJsonWriter {
  // JSON is UTF-8, and a path or a password need not be.
  static Json write(std::string& text) {
    return to_valid_utf8(text) == text ? Json(text) : Json{{"base64", to_base64(text)}};
  }
  static Json write(fs::path& path) {
    std::string text = path;
    return write(text);
  }
  static Json write(LoadName& name) { return name.text(); }
  static Json write(RunOrigin& origin) { return to_string(origin); }
  static Json write(Duration& duration) { return duration.count(); }
  template <typename Clock>
  static Json write(std::chrono::time_point<Clock, Duration>& time) {
    return time.time_since_epoch().count();
  }
  template <typename Value>
  static Json write(std::optional<Value>& value) {
    return value ? write(*value) : Json{};
  }
  static Json write(Task& task) {
    return {{"kind", task.index()}, {"value", std::visit([](auto& value) { return write(value); }, task)}};
  }
  template <typename Element>
  static Json write(std::vector<Element>& elements) {
    Json list = Json::array();
    for (Element& element : elements) list.push_back(write(element));
    return list;
  }
  template <typename Text>
  static Json write(std::map<std::string, Text>& variables) {
    Json object = Json::object();
    for (auto& [name, text] : variables) object[name] = write(text);
    return object;
  }
  template <typename Value>
  static Json write(Value& value) {
    if constexpr (Number<Value>) {
      return value;
    } else {
      Json object;
      members(value, [&object](const char* name, auto& member) { object[name] = write(member); });
      return object;
    }
  }
};

struct JobJsonReader {
  static void read(const Json& json, std::string& text) {
    text = json.is_object() ? from_base64(json.at("base64").get<std::string>()) : json.get<std::string>();
  }
  static void read(const Json& json, fs::path& path) {
    std::string text;
    read(json, text);
    path = text;
  }
  static void read(const Json& json, LoadName& name) { name = LoadName{json.get<std::string>()}; }
  static void read(const Json& json, RunOrigin& origin) {
    origin = parse_run_origin(json.get<std::string>());
  }
  static void read(const Json& json, Duration& duration) { duration = Duration{json.get<std::int64_t>()}; }
  template <typename Clock>
  static void read(const Json& json, std::chrono::time_point<Clock, Duration>& time) {
    time = std::chrono::time_point<Clock, Duration>{Duration{json.get<std::int64_t>()}};
  }
  template <typename Value>
  static void read(const Json& json, std::optional<Value>& value) {
    if (!json.is_null()) read(json, value.emplace());
  }
  template <typename... Kinds>
  static void read(const Json& json, std::variant<Kinds...>& variant) {
    variant = std::array<std::variant<Kinds...>, sizeof...(Kinds)>{Kinds{}...}.at(
        json.at("kind").get<std::size_t>());
    std::visit([&json](auto& value) { read(json.at("value"), value); }, variant);
  }
  template <typename Element>
  static void read(const Json& json, std::vector<Element>& elements) {
    for (const Json& element : json) read(element, elements.emplace_back());
  }
  template <typename Text>
  static void read(const Json& json, std::map<std::string, Text>& variables) {
    for (const auto& [name, text] : json.items()) read(text, variables[name]);
  }
  template <typename Value>
  static void read(const Json& json, Value& value) {
    if constexpr (Number<Value>) {
      json.get_to(value);
    } else {
      members(value, [&json](const char* name, auto& member) { read(json.at(name), member); });
    }
  }
};

std::runtime_error job_of_another_release(const std::string& version) {
  return std::runtime_error{
      fmt::format("this is freshet {}, and cannot do a job from {}; after an upgrade restart the daemon, and "
                  "give a pod an image of "
                  "the daemon's version",
                  FRESHET_VERSION, version)};
}

}  // namespace

std::string encode_jobs(std::vector<Job> jobs) {
  return Json{{"format", job_format},
              {"schema", migrations().size()},
              {"version", FRESHET_VERSION},
              {"jobs", JobJsonWriter::write(jobs)}}
      .dump();
}

std::vector<Job> decode_jobs(const std::string& text) {
  try {
    const Json message = Json::parse(text);
    if (message.at("format") != job_format || message.at("schema") != migrations().size())
      throw job_of_another_release("freshet " + message.at("version").get<std::string>());
    std::vector<Job> jobs;
    JobJsonReader::read(message.at("jobs"), jobs);
    return jobs;
  } catch (const Json::exception&) {
    throw job_of_another_release("another release");
  }
}

}  // namespace freshet
