// Headless Chromium, driven through its DevTools protocol on a pair of pipes. It resolves no host.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace smx::test {

class Browser {
 public:
  explicit Browser(const std::string& program);
  ~Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  void open(const std::string& path, unsigned width);
  // The value of a JavaScript expression, once the page has drawn what it had to.
  nlohmann::json value(const std::string& expression);
  std::string text(const std::string& selector);
  // With the mouse, so the element must be there to be hit. The point is in parts of its size.
  void click(const std::string& selector, double x = 0.5, double y = 0.5);
  void choose_file(const std::string& selector, const std::string& path);

  // Exceptions, messages of the console, and requests for anything but the pages opened.
  const std::vector<std::string>& complaints() const { return complaints_; }

 private:
  nlohmann::json call(const std::string& method,
                      const nlohmann::json& parameters = nlohmann::json::object());
  nlohmann::json receive();

  pid_t child_ = 0;
  int commands_ = -1;
  std::FILE* answers_ = nullptr;
  int calls_ = 0;
  bool loaded_ = false;
  std::string session_;
  std::vector<std::string> complaints_;
};

}  // namespace smx::test
