// For programs that check the runtime. Usage: PROGRAM GROUP. Each check that fails is printed.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <map>
#include <string>
#include <vector>

static int failures = 0;
#define CHECK(...) \
  (failures += (__VA_ARGS__) ? 0 : std::printf("line %d: %s\n", __LINE__, #__VA_ARGS__) > 0)
#define OK(...) CHECK((__VA_ARGS__) == cudaSuccess)

template <typename T>
T* upload(const std::vector<T>& values) {
  T* memory = nullptr;
  OK(cudaMalloc(&memory, values.size() * sizeof(T)));
  OK(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

template <typename T>
std::vector<T> download(const T* memory, size_t count) {
  std::vector<T> values(count);
  OK(cudaMemcpy(values.data(), memory, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

// 0, 1, 2 and so on.
template <typename T>
std::vector<T> ramp(size_t count) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = i;
  return values;
}

inline int run_group(const char* name, const std::map<std::string, void (*)()>& groups) {
  groups.at(name)();
  return failures == 0 ? 0 : 1;
}
