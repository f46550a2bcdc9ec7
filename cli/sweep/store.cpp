#include "cli/sweep/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include "arch/host/files.h"
#include "cli/sweep/text.h"
#include "runtime/console.h"

namespace smx::sweep {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::string_view kMarkerName = "smx-sweep-folder";

// A point's file has these as a --stats file has them.
PointResult read_totals(const json& file) {
  PointResult result;
  const json& total = file.at("total");
  for (const CounterInfo& counter : kCounters)
    total.at(std::string(counter.key)).get_to(result.counters.*counter.member);
  for (size_t i = 0; i < kStalls.size(); ++i)
    total.at("stalls").at(std::string(kStalls[i].key)).get_to(result.counters.stalls[i]);
  total.at("achieved_occupancy").get_to(result.occupancy);
  file.at("repeatable").get_to(result.repeatable);
  result.status = Status::Ok;
  return result;
}

// Parses only that value. The rest of a --stats file is most of it, and grows with the launches.
json first_member(const std::string& text, std::string_view key) {
  const std::string mark = fmt::format(R"("{}":)", key);
  std::istringstream stream(text);
  json value;
  if (const size_t at = text.find(mark); at != std::string::npos)
    stream.seekg(at + mark.size()) >> value;
  return value;
}

}  // namespace

const char* status_name(Status status) {
  return std::array{"pending", "ok", "failed"}.at(static_cast<size_t>(status));
}

PointResult failure(std::string_view cause) {
  PointResult result;
  result.status = Status::Failed;
  result.cause = printable(cause);
  return result;
}

PointResult result_from_statistics(const std::string& text) {
  try {
    const PointResult result = read_totals(
        {{"total", first_member(text, "total")}, {"repeatable", first_member(text, "repeatable")}});
    return result.counters.cycles > 0 ? result : failure("it launched no kernel");
  } catch (const json::exception&) {
    return failure("it left no statistics");
  }
}

std::string json_fields(const PointResult& result) {
  std::string text = fmt::format(R"("status":"{}")", status_name(result.status));
  if (result.status == Status::Pending) return text;
  const auto out = std::back_inserter(text);
  fmt::format_to(out, R"(,"cpu_seconds":{:.3f})", result.cpu_seconds);
  if (result.status == Status::Failed) return text + R"(,"cause":)" + json_text(result.cause);
  fmt::format_to(out, R"(,"repeatable":{},"total":{{)", result.repeatable);
  for (const CounterInfo& counter : kCounters)
    fmt::format_to(out, R"("{}":{},)", counter.key, result.counters.*counter.member);
  for (size_t i = 0; i < kStalls.size(); ++i) {
    fmt::format_to(out, R"({}"{}":{})", i == 0 ? R"("stalls":{)" : ",", kStalls[i].key,
                   result.counters.stalls[i]);
  }
  fmt::format_to(out, R"(}},"achieved_occupancy":{}}})", result.occupancy);
  return text;
}

std::unordered_set<std::string> Store::keys() const {
  std::unordered_set<std::string> keys;
  for (const fs::directory_entry& entry : fs::directory_iterator(path("points"))) {
    if (entry.path().extension() == ".json") keys.insert(entry.path().stem());
  }
  return keys;
}

PointResult Store::load(const std::string& key) const {
  if (access(point_path(key).c_str(), F_OK) != 0) return {};
  try {
    const json file = json::parse(read_file(point_path(key)));
    if (file.at("format") != kStoreFormat || file.at("key") != key) return {};
    PointResult result = file.at("status") == status_name(Status::Ok)
                             ? read_totals(file)
                             : failure(file.at("cause").get<std::string>());
    file.at("cpu_seconds").get_to(result.cpu_seconds);
    file.at("timeout").get_to(result.timeout);
    return result;
  } catch (const json::exception&) {
    return {};
  }
}

void Store::save(const std::string& key, const PointResult& result, std::string_view output) const {
  if (result.status == Status::Failed) {
    write_file(log_path(key), output);
  } else {
    unlink(log_path(key).c_str());
  }
  write_file(point_path(key), fmt::format(R"({{"format":{},"key":"{}","timeout":{},{}}})"
                                          "\n",
                                          kStoreFormat, key, result.timeout, json_fields(result)));
}

void Store::forget(const std::string& key) const { unlink(point_path(key).c_str()); }

void make_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw Error("cannot create {}: {}", path, error.message());
}

StoreLock::StoreLock(const Store& store) {
  const std::string marker = store.path(kMarkerName);
  make_folder(store.folder());
  if (!fs::is_empty(store.folder()) && !fs::exists(marker))
    throw Error("{} has files that are not a sweep's; choose another --out", store.folder());
  descriptor_ = open(marker.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw Error("cannot write {}: {}", marker, std::strerror(errno));
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK)
      say(fmt::format("smx: waiting for another sweep, which is using {}\n", store.folder()));
    if (TEMP_FAILURE_RETRY(flock(descriptor_, LOCK_EX)) != 0)
      throw Error("cannot lock {}: {}", marker, std::strerror(errno));
  }

  // It is written in place, since the lock belongs to this very file.
  const std::string format = fmt::format("format {}\n", kStoreFormat);
  const std::string found = read_file(marker);
  if (!format.starts_with(found.c_str())) {
    throw Error("{} has '{:.20}', and this smx reads only format {}; choose another --out", marker,
                printable(trimmed(found)), kStoreFormat);
  }
  if (found != format && write(descriptor_, format.data(), format.size()) < 0)
    throw Error("cannot write {}: {}", marker, std::strerror(errno));
  for (const char* name : {"points", "logs", "programs"}) make_folder(store.path(name));
}

StoreLock::~StoreLock() { close(descriptor_); }

}  // namespace smx::sweep
