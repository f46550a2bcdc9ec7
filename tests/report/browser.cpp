#include "tests/report/browser.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "arch/error.h"

namespace smx::test {
namespace {

constexpr int kCommandDescriptor = 3;
constexpr int kAnswerDescriptor = 4;

std::string element_of(const std::string& selector) {
  return fmt::format("document.querySelector({})", nlohmann::json(selector).dump());
}

}  // namespace

// Chromium's sandbox does not start as root, nor in most containers.
Browser::Browser(const std::string& program) {
  std::array<int, 2> in{};
  std::array<int, 2> out{};
  if (pipe2(in.data(), O_CLOEXEC) != 0 || pipe2(out.data(), O_CLOEXEC) != 0)
    throw Error("no pipes");
  std::vector<std::string> words{program,
                                 "--headless",
                                 "--no-sandbox",
                                 "--disable-gpu",
                                 "--disable-dev-shm-usage",
                                 "--no-first-run",
                                 "--log-level=3",
                                 "--disable-background-networking",
                                 "--disable-component-update",
                                 "--host-resolver-rules=MAP * ~NOTFOUND",
                                 "--remote-debugging-pipe",
                                 "--user-data-dir=" + std::filesystem::absolute("browser").string(),
                                 "about:blank"};
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in[0], kCommandDescriptor);
  posix_spawn_file_actions_adddup2(&actions, out[1], kAnswerDescriptor);
  const int failure =
      posix_spawn(&child_, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(in[0]);
  close(out[1]);
  if (failure != 0) throw Error("cannot start {}", program);
  commands_ = in[1];
  answers_ = fdopen(out[0], "r");

  const auto target = call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
  session_ =
      call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}}).at("sessionId");
  for (const char* method : {"Page.enable", "Runtime.enable", "Log.enable", "Network.enable"})
    call(method);
}

// It ends when its pipe does.
Browser::~Browser() {
  close(commands_);
  waitpid(child_, nullptr, 0);
  std::fclose(answers_);
}

nlohmann::json Browser::receive() {
  std::string text;
  for (int letter = 0; (letter = std::fgetc(answers_)) != 0; text += static_cast<char>(letter)) {
    if (letter == EOF) throw Error("the browser has ended");
  }
  auto message = nlohmann::json::parse(text);
  const std::string event = message.value("method", "");
  loaded_ |= event == "Page.loadEventFired";
  if (event == "Runtime.exceptionThrown" || event == "Log.entryAdded" ||
      (event == "Network.requestWillBeSent" && message["params"]["type"] != "Document"))
    complaints_.push_back(text);
  return message;
}

nlohmann::json Browser::call(const std::string& method, const nlohmann::json& parameters) {
  nlohmann::json message{{"id", ++calls_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) message["sessionId"] = session_;
  const std::string text = message.dump();
  if (write(commands_, text.c_str(), text.size() + 1) <= 0) throw Error("the browser has ended");
  do {
    message = receive();
  } while (message.value("id", 0) != calls_);
  if (!message.contains("result") || message["result"].contains("exceptionDetails"))
    throw Error("{} gave {}", text, message.dump());
  return message["result"];
}

void Browser::open(const std::string& path, unsigned width) {
  call("Emulation.setDeviceMetricsOverride",
       {{"width", width}, {"height", 800}, {"deviceScaleFactor", 1}, {"mobile", false}});
  loaded_ = false;
  call("Page.navigate", {{"url", "file://" + std::filesystem::absolute(path).string()}});
  while (!loaded_) receive();
}

nlohmann::json Browser::value(const std::string& expression) {
  const std::string drawn =
      "new Promise(requestAnimationFrame).then(() => new Promise(setTimeout))";
  return call("Runtime.evaluate",
              {{"expression", fmt::format("{}.then(() => {})", drawn, expression)},
               {"awaitPromise", true},
               {"returnByValue", true}})["result"]["value"];
}

std::string Browser::text(const std::string& selector) {
  return value(element_of(selector) + ".textContent");
}

void Browser::click(const std::string& selector, double x, double y) {
  value(element_of(selector) + ".scrollIntoView({block: 'center', inline: 'nearest'})");
  const auto box = value(element_of(selector) + ".getBoundingClientRect().toJSON()");
  for (const char* type : {"mousePressed", "mouseReleased"}) {
    call("Input.dispatchMouseEvent",
         {{"type", type},
          {"button", "left"},
          {"clickCount", 1},
          {"x", box["x"].get<double>() + x * box["width"].get<double>()},
          {"y", box["y"].get<double>() + y * box["height"].get<double>()}});
  }
}

void Browser::choose_file(const std::string& selector, const std::string& path) {
  const auto input =
      call("Runtime.evaluate", {{"expression", element_of(selector)}})["result"]["objectId"];
  call("DOM.setFileInputFiles",
       {{"objectId", input}, {"files", {std::filesystem::absolute(path).string()}}});
}

}  // namespace smx::test
