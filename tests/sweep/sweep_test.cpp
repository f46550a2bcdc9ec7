#include "tests/sweep/sweep_test.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <sstream>

#include "arch/error.h"
#include "cli/sweep/text.h"

namespace smx::test {

Command sweep_command_line(const Command& arguments) {
  Command command{kSmx, "sweep", "--out", "out"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

nlohmann::json sweep_results() { return nlohmann::json::parse(read_file("out/results.json")); }

std::string point_fields(const std::string& key) {
  const nlohmann::json results = sweep_results();
  Command fields;
  for (const nlohmann::json& point : results.at("points")) {
    const nlohmann::json field = point.value(key, nlohmann::json());
    fields.push_back(field.is_string() ? field.get<std::string>() : field.dump());
  }
  return sweep::joined(fields, " ");
}

void wait_until(const std::function<bool()>& condition) {
  for (int tries = 0; !condition(); ++tries) {
    if (tries == 4000) throw Error("what the test waited for did not happen");
    usleep(tries < 20 ? 10'000 : 50'000);
  }
}

Background::Background(const Command& command) : process_(fork()) {
  if (process_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int number : {SIGINT, SIGHUP}) std::signal(number, SIG_DFL);
  dup2(output_.descriptor(), STDOUT_FILENO);
  dup2(output_.descriptor(), STDERR_FILENO);
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  _exit(127);
}

Background::~Background() {
  if (process_ > 0) end(SIGKILL);
}

int Background::end(int signal) {
  kill(process_, signal);
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  return outcome_of(status, {}).status;
}

void GatedSweep::SetUp() {
  CudaTest::SetUp();
  write_file("started", "");
  write_script("gated", fmt::format(R"(cd {}
n=${{SMX_SET#sm.count=}}
echo $$ >pid-$n
echo $n >>started
while [ -e hold-$n ]; do sleep 0.05; done
if [ -e fail-$n ]; then echo "no luck with $n"; exit 3; fi
exec {} gemm 8)",
                                    shell_line({folder()}), shell_line({kStudySet})));
}

Command GatedSweep::gated(const std::string& counts, const Command& options) {
  Command command =
      sweep_command_line({"./gated", "--input", kStudySet, "--set", "sm.count=" + counts});
  command.insert(command.end(), options.begin(), options.end());
  return command;
}

std::string GatedSweep::started() {
  std::istringstream lines(read_file("started"));
  const std::multiset<std::string> sorted{std::istream_iterator<std::string>(lines), {}};
  return sweep::joined({sorted.begin(), sorted.end()}, " ");
}

}  // namespace smx::test
