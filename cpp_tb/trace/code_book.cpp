#include "cpp_tb/trace/code_book.h"

#include "cpp_tb/trace/words.h"

namespace smx::trace {
namespace {

constexpr size_t kMostNameLetters = 200;  // A template's name can have thousands.

std::string source_of(const KernelImage& image, uint32_t index) {
  if (index >= image.lines.size()) return "";
  const SourceLine& source = image.lines[index];
  const bool in_cuda = source.cuda_line != 0 && source.cuda_file < image.cuda_files.size();
  if (!in_cuda && source.line == 0) return "";
  const std::string& path = in_cuda ? image.cuda_files[source.cuda_file] : image.origin;
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1),
                     in_cuda ? source.cuda_line : source.line);
}

}  // namespace

const CodeLine& CodeBook::at(uint32_t pc) const {
  static const CodeLine kOutsideCode;
  if (const auto known = lines_.find(pc); known != lines_.end()) return known->second;
  const auto after = kernels_.upper_bound(pc);
  if (after == kernels_.begin()) return kOutsideCode;
  const LoadedKernel& kernel = *std::prev(after)->second;
  const uint32_t index = pc - kernel.pc;
  if (index >= kernel.instructions.size()) return kOutsideCode;
  return lines_[pc] = {printable(speller_.kernel(kernel.image.name).substr(0, kMostNameLetters)),
                       index, speller_.instruction(kernel.instructions[index], index),
                       printable(source_of(kernel.image, index))};
}

}  // namespace smx::trace
