#include "cli/sweep/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstring>

#include "arch/error.h"

namespace smx::sweep {

Signals::Signals() {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGCHLD);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&wanted, number);  // As under nohup.
  }
  descriptor_ = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
  if (descriptor_ < 0) throw Error("cannot watch for signals: {}", std::strerror(errno));
  sigprocmask(SIG_BLOCK, &wanted, &mask_before_);
}

Signals::~Signals() {
  close(descriptor_);
  sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
}

int Signals::stop(int wait_milliseconds) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::milliseconds(wait_milliseconds);
  while (true) {
    for (signalfd_siginfo details{}; read(descriptor_, &details, sizeof details) > 0;) {
      if (details.ssi_signo != SIGCHLD && stop_ == 0) stop_ = static_cast<int>(details.ssi_signo);
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (stop_ != 0 || left.count() <= 0) return stop_;
    pollfd watched{descriptor_, POLLIN, 0};
    poll(&watched, 1, static_cast<int>(left.count()));
  }
}

}  // namespace smx::sweep
