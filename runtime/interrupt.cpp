#include "runtime/interrupt.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <thread>

namespace smx {
namespace {

std::atomic<bool> requested = false;
std::atomic<long> first_millisecond = 0;
pid_t owner = 0;
sem_t wake_watcher;

// The watcher must not keep alive a program whose main thread leaves by pthread_exit.
[[gnu::constructor]] void end_watcher_with_main_thread() {
  sem_init(&wake_watcher, 0, 0);
  pthread_key_t key;
  if (pthread_key_create(&key, [](void* /*value*/) { sem_post(&wake_watcher); }) == 0)
    pthread_setspecific(key, &wake_watcher);
}

void on_interrupt(int /*signal*/) {
  if (getpid() != owner) end_by_interrupt();  // A forked child has no run to stop.
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const long millisecond = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  if (first_millisecond == 0) first_millisecond = millisecond;
  if (millisecond - first_millisecond >= 1000) end_by_interrupt();
  requested = true;
  sem_post(&wake_watcher);
}

}  // namespace

std::atomic<bool>& stop_requested() { return requested; }

void catch_interrupt(void (*then)()) {
  struct sigaction action {};
  if (sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  owner = getpid();
  if (then != nullptr) {
    // The program's signals must not be delivered to our thread.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    std::thread([then] {
      TEMP_FAILURE_RETRY(sem_wait(&wake_watcher));
      if (first_millisecond != 0) then();
      std::signal(SIGINT, SIG_DFL);
    }).detach();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }
  action.sa_handler = on_interrupt;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

void end_by_interrupt() {
  std::signal(SIGINT, SIG_DFL);
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(SIG_UNBLOCK, &interrupt, nullptr);
  raise(SIGINT);
  _exit(128 + SIGINT);
}

}  // namespace smx
