// backprop: a layer of a neural network: the forward sums, and then the update of its weights.
// Usage: backprop [groups of 16 inputs]
#include "study.h"

constexpr int kHidden = 16;
constexpr float kRate = 0.25f;
constexpr float kMomentum = 0.5f;

// Both have a block for 16 inputs, and one thread for each weight.
__global__ void forward(const float* input, const float* weights, float* partial_sums) {
  __shared__ float inputs[kHidden];
  __shared__ float products[kHidden][kHidden];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row = blockIdx.x * kHidden + ty;
  if (tx == 0) inputs[ty] = input[row];
  __syncthreads();
  products[ty][tx] = weights[row * kHidden + tx] * inputs[ty];
  __syncthreads();
  for (int span = 2; span <= kHidden; span *= 2) {
    if (ty % span == 0) products[ty][tx] += products[ty + span / 2][tx];
    __syncthreads();
  }
  if (ty == 0) partial_sums[blockIdx.x * kHidden + tx] = products[0][tx];
}

__global__ void adjust(const float* input, const float* delta, float* weights, float* changes) {
  const int row = blockIdx.x * kHidden + threadIdx.y;
  const int at = row * kHidden + threadIdx.x;
  const float change = kRate * delta[threadIdx.x] * input[row] + kMomentum * changes[at];
  weights[at] += change;
  changes[at] = change;
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 4096);
  const int inputs = n * kHidden;
  const std::vector<float> input = small_numbers(inputs, 1), delta = small_numbers(kHidden, 2);
  std::vector<float> weights = small_numbers(inputs * kHidden, 3);
  std::vector<float> changes = small_numbers(inputs * kHidden, 4);
  const DeviceArray<float> device_input(input), device_delta(delta), device_weights(weights);
  const DeviceArray<float> device_changes(changes), partial_sums(inputs);
  const dim3 block(kHidden, kHidden);
  forward<<<n, block>>>(device_input.data(), device_weights.data(), partial_sums.data());
  adjust<<<n, block>>>(device_input.data(), device_delta.data(), device_weights.data(),
                       device_changes.data());

  std::vector<float> sums(inputs);
  for (int at = 0; at < inputs * kHidden; ++at) {
    const int row = at / kHidden, unit = at % kHidden;
    sums[row / kHidden * kHidden + unit] += weights[at] * input[row];
    changes[at] = kRate * delta[unit] * input[row] + kMomentum * changes[at];
    weights[at] += changes[at];
  }
  return verdict("backprop", n,
                 partial_sums.read() == sums && device_weights.read() == weights &&
                     device_changes.read() == changes);
}
