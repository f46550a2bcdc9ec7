#include "tests/sweep/slurm_cluster.h"

#include <netinet/in.h>
#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <sstream>

#include "arch/error.h"

namespace smx::test {
namespace {

std::vector<int> free_ports(size_t count) {
  std::vector<int> sockets(count);
  std::vector<int> ports;
  for (int& descriptor : sockets) {
    descriptor = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(descriptor, generic, size) != 0 || getsockname(descriptor, generic, &size) != 0)
      throw Error("there is no free port");
    ports.push_back(ntohs(address.sin_port));
  }
  for (const int descriptor : sockets) close(descriptor);
  return ports;
}

std::string slurm_plugin_folder() {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kUnpackedSlurm)) {
    if (entry.path().filename() == "libslurmfull.so") return entry.path().parent_path();
  }
  throw Error("{} has no libslurmfull.so", kUnpackedSlurm);
}

// A user of a real cluster may have variables that choose it, or its accounts and partitions.
void forget_other_clusters() {
  Command names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    for (const char* prefix : {"SLURM", "SBATCH_", "SQUEUE_", "SCANCEL_", "SINFO_", "SCONTROL_"}) {
      if (text.starts_with(prefix)) names.push_back(text.substr(0, text.find('=')));
    }
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

}  // namespace

void SlurmCluster::configure() {
  const std::string plugins = slurm_plugin_folder();
  const passwd* user = getpwuid(getuid());
  if (user == nullptr) throw Error("Slurm needs this user to have a name");
  write_file(folder_ + "/slurm.conf",
             fmt::format(R"(ClusterName=smxtest
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={2}
SlurmdPort={3}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={1}
SlurmdUser={1}
AuthType=auth/munge
AuthInfo=socket={0}/munge.socket
PluginDir="{4}"
PlugStackConfig={0}/plugstack.conf
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
SlurmctldLogFile={0}/slurmctld.log
SlurmdLogFile={0}/slurmd.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
MessageTimeout=60
MaxArraySize={5}
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=localhost Default=YES
PartitionName=hidden Nodes=localhost Hidden=YES
)",
                         folder_, user->pw_name, ports_[0], ports_[1], plugins, kMaxArraySize));
  write_file(folder_ + "/plugstack.conf", "");
  // Should the machine have control groups, they are left alone.
  write_file(folder_ + "/cgroup.conf", "CgroupPlugin=cgroup/v1\nCgroupAutomount=no\n");
  for (const char* name : {"/state", "/spool"}) std::filesystem::create_directory(folder_ + name);

  forget_other_clusters();
  setenv("SLURM_CONF", (folder_ + "/slurm.conf").c_str(), 1);
  setenv("LD_LIBRARY_PATH", (plugins + ":" + environment("LD_LIBRARY_PATH")).c_str(), 1);
  setenv("PATH", (kUnpackedSlurm + "/usr/bin:" + environment("PATH")).c_str(), 1);
}

SlurmCluster::SlurmCluster() : ports_(free_ports(2)) {
  if (mkdtemp(folder_.data()) == nullptr) throw Error("cannot create {}", folder_);
  configure();
  const std::string programs = kUnpackedSlurm + "/usr/sbin/";
  const std::string munge = folder_ + "/munge";
  output_of({programs + "mungekey", "--create", "--keyfile=" + munge + ".key"});
  // Only --force lets its socket lie in a folder that no other user can enter.
  daemons_.emplace_back(Command{programs + "munged", "--foreground", "--force",
                                "--origin=127.0.0.1", "--socket=" + munge + ".socket",
                                "--key-file=" + munge + ".key", "--pid-file=" + munge + ".pid",
                                "--seed-file=" + munge + ".seed"});
  wait_until([&] { return std::filesystem::exists(munge + ".pid"); });

  // LD_PRELOAD cannot take a path with blanks, which the build folder may have.
  std::filesystem::copy(SMX_BINARY_DIR "/tests/sweep/libsmx_loopback_host.so",
                        folder_ + "/host.so");
  const std::string preload = "LD_PRELOAD=" + folder_ + "/host.so";
  daemons_.emplace_back(Command{"env", preload, programs + "slurmctld-wlm", "-D"});
  wait_until([&] { return !listening_addresses().empty(); });
  daemons_.emplace_back(
      Command{"env", preload, programs + "slurmd-wlm", "-D", "-d", programs + "slurmstepd-wlm"});
  wait_until([] { return run({"sinfo", "--noheader", "--format=%T"}).out == "idle\n"; });
}

// A job's step outlives the daemons, so the jobs end first.
SlurmCluster::~SlurmCluster() {
  run({"scancel", "--signal=KILL", "--full", fmt::format("--user={}", getuid())});
  run({"scancel", fmt::format("--user={}", getuid())});
  for (int tries = 0; tries < 300 && !run({"squeue", "--all", "--noheader"}).out.empty(); ++tries)
    usleep(100'000);
  daemons_.clear();
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::vector<std::string> SlurmCluster::listening_addresses() const {
  std::vector<std::string> addresses;
  std::istringstream lines(read_file("/proc/net/tcp"));
  for (std::string line; std::getline(lines, line);) {
    for (const int port : ports_) {
      const size_t at = line.find(fmt::format(":{:04X} 00000000:0000 0A", port));
      if (at != std::string::npos) addresses.push_back(line.substr(at - 8, 8));
    }
  }
  return addresses;
}

std::string SlurmCluster::logs() const {
  std::string text;
  for (const Background& daemon : daemons_) text += daemon.output();
  return text;
}

}  // namespace smx::test
