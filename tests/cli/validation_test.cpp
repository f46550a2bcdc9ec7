// `make silicon` and `make validate`, on a temporary folder of programs. There is no GPU here, so a
// mock nvcc builds for the functional model and makes up the GPU's name.
#include <unistd.h>

#include "arch/host/files.h"
#include "tests/cli/command_test.h"

namespace smx::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string kScripts = SMX_SOURCE_DIR "/scripts/";
const std::string kRecord = "records/saxpy.txt";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

Result validate() {
  const std::string programs = SMX_BINARY_DIR "/bin";
  return run({kScripts + "validate.sh", programs, ".", "func", "sc"});
}

class Validation : public CudaTest {
 protected:
  void SetUp() override {
    CudaTest::SetUp();
    write_file("saxpy.cu", read_file(kKernelSources + "saxpy.cu"));
    write_file("manifest", "# A comment.\r\nsaxpy exact 2\r\n");
  }

  // `probe` is the shell text that stands for the program that describes the GPU; if it is empty,
  // the real one is built.
  Result silicon(const std::string& probe) const {
    write_script("probe", probe);
    write_script(
        "nvcc",
        std::string(probe.empty() ? ""
                                  : "case $2 in *describe_gpu) exec cp probe \"$2\";; esac\n") +
            "exec \"$SMX\" nvcc \"$@\"");
    return run({"env", "SMX=" + kSmx, "SMX_MODEL=func", "NVCC=" + folder() + "/nvcc",
                kScripts + "silicon.sh", "."});
  }
};

TEST_F(Validation, SiliconRefusesWithoutARealGpu) {
  for (const auto& [probe, message] : {std::pair("exit 1", "found none"), {"", "not silicon"}}) {
    const Result result = silicon(probe);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_NE(access("records", F_OK), 0);
  }
}

TEST_F(Validation, SaysWhereThereIsNoRecord) {
  const Result result = validate();
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, AllOf(HasSubstr("0 match a real GPU, 0 differ, 0 stale, 1 without"),
                                HasSubstr("NOT validated")));
  write_file("new.cu", "");
  EXPECT_THAT(validate().err, HasSubstr("no row for new.cu"));
}

TEST_F(Validation, TellsAMatchFromAMismatchAndAStaleRecord) {
  const Result recorded = silicon("printf 'gpu Mock\\ncapability 75\\ndriver none\\n'");
  ASSERT_EQ(recorded.status, 0) << recorded.err;
  const std::string record = read_file(kRecord);
  // 2.5 * 1 + 0 and 2.5 * 2 + 1.
  EXPECT_THAT(record, AllOf(HasSubstr("\ntoolkit 1"),
                            HasSubstr("stdout saxpy n=2 PASS\ncopy 8\n 00002040 0000c040\nend\n")));
  Result result = validate();
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("sc against Mock: matches exactly"), HasSubstr("1 match")));

  write_file(kRecord, replaced(record, "0000c040", "0100c040"));
  result = validate();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("MISMATCH: copy 1"), HasSubstr("0 match a real GPU, 1 differ")));

  write_file(kRecord, replaced(record, "gpu Mock", "gpu smx k40"));
  EXPECT_THAT(validate().err, HasSubstr("not from a real GPU"));
  write_file(kRecord, replaced(record, "format 1", "format 2"));
  EXPECT_THAT(validate().err, HasSubstr("not of format 1"));

  write_file(kRecord, record);
  write_file("saxpy.cu", read_file("saxpy.cu") + "\n");
  EXPECT_THAT(validate().out, AllOf(HasSubstr("STALE: the source changed"),
                                    HasSubstr("0 match a real GPU, 0 differ, 1 stale")));
}

using Comparer = CommandTest;

TEST_F(Comparer, AppliesEachCopysRule) {
  const std::string gpu =
      "status 0\nstdout ok\ncopy 4\n 07000000\ncopy 8\n 00008040 0000807f\nend\n";
  write_file("gpu", gpu);
  const struct {
    const char *rule, *from, *to, *verdict;
    int status;
  } cases[] = {
      {"exact", "ok", "ok", "matches exactly", 0},
      {"exact", "00008040", "08008040", "copy 2 has 8 at byte 0, not 0", 1},
      {"exact,f32:1e-6", "00008040", "08008040", "matches within", 0},
      {"exact,f32:1e-6", "00008040", "09008040", "copy 2 has 4.0000043 at byte 0, not 4.0", 1},
      {"exact,f32:1e-6", "07000000", "08000000", "copy 1 has 8", 1},
      {"exact,f32:1e-6", "00008040", "0000c07f", "has 0x7fc00000", 1},
      {"exact,f32:1e-6", "0000807f", "0000803f", "has 1.0 at byte 4, not inf", 1},
      {"exact", "stdout ok", "stdout no", "gave 'status 0; stdout no'", 1},
      {"exact", "copy 4\n 07000000", "copy 1\n 07", "has 1 bytes, not 4", 1},
      {"exact", "end", "copy 0\nend", "made 3 copies, not 2", 1},
      {"exact", " 0000807f", "", "model:7: the record is damaged", 2},
      {"exact", "end\n", "", "cut short", 2},
      {"close", "ok", "ok", "'close' is not exact", 2},
  };
  for (const auto& [rule, from, to, verdict, status] : cases) {
    write_file("model", replaced(gpu, from, to));
    const Result result = run({SMX_BINARY_DIR "/bin/smx_compare_records", rule, "gpu", "model"});
    EXPECT_THAT(result.out, HasSubstr(verdict));
    EXPECT_EQ(result.status, status) << verdict;
  }
}

}  // namespace
}  // namespace smx::test
