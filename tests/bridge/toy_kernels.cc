// Kernels for the toy device, so that real Paddle can run views and mixed precision on it.
//
// The toy's memory is the host's, so it borrows the CPU's kernels: those that views need, and those
// that TOY_KERNELS lists. Where the CPU has no float16 kernel to fall back to, the toy gets a hollow
// one, whose results are zeros.
#include <array>
#include <cstdarg>
#include <cstring>

#include "paddle/phi/core/dense_tensor.h"
#include "paddle/phi/core/device_context.h"
#include "paddle/phi/core/kernel_factory.h"

namespace {
using phi::Backend;
using phi::DataType;
using phi::DenseTensor;
using Tensors = std::vector<DenseTensor*>;

std::vector<phi::KernelArgsDef> signatures;  // of the hollow kernels, by number

void Zero(const phi::DeviceContext& context, DenseTensor* out) {
  if (!out) return;
  if (out->dtype() == DataType::UNDEFINED) out->set_type(DataType::FLOAT16);
  if (common::contain_unknown_dim(out->dims())) out->Resize({1});
  void* memory = context.Alloc(out, out->dtype());
  memset(memory, 0, out->numel() * phi::SizeOf(out->dtype()));
}

// A kernel takes its inputs, its attributes and its outputs. All but floats are one word each.
void ZeroOutputs(const phi::KernelArgsDef& signature, const phi::DeviceContext& context,
                 va_list arguments) {
  for (size_t i = 0; i < signature.input_defs().size(); ++i) va_arg(arguments, void*);
  for (auto [type] : signature.attribute_defs()) {
    bool is_float = type == phi::AttributeType::FLOAT32 || type == phi::AttributeType::FLOAT64;
    is_float ? void(va_arg(arguments, double)) : void(va_arg(arguments, void*));
  }
  for (auto& output : signature.output_defs()) {
    if (output.type_index == typeid(Tensors)) {
      for (DenseTensor* out : *va_arg(arguments, Tensors*)) Zero(context, out);
    } else {
      Zero(context, va_arg(arguments, DenseTensor*));
    }
  }
}

template <size_t number>
void Hollow(const phi::DeviceContext* context, ...) {
  va_list arguments;
  va_start(arguments, context);
  ZeroOutputs(signatures[number], *context, arguments);
  va_end(arguments);
}

template <size_t... numbers>
auto HollowKernels(std::index_sequence<numbers...>) {
  return std::array{reinterpret_cast<void*>(Hollow<numbers>)...};
}

phi::Kernel Moved(phi::Kernel kernel, Backend toy, bool narrow) {
  auto move = [&](auto& tensors) {
    for (auto& tensor : tensors) {
      if (tensor.backend == Backend::CPU) tensor.backend = toy;
      if (narrow && tensor.dtype == DataType::FLOAT32) tensor.dtype = DataType::FLOAT16;
    }
  };
  move(kernel.mutable_args_def()->input_defs());
  move(kernel.mutable_args_def()->output_defs());
  return kernel;
}

bool Register() {
  size_t id = phi::CustomRegisteredDeviceMap::Instance().GetOrRegisterGlobalDeviceTypeId("toy");
  auto toy = static_cast<Backend>(static_cast<size_t>(Backend::NUM_BACKENDS) + id);
  auto any = phi::DataLayout::ALL_LAYOUT;
  auto hollow = HollowKernels(std::make_index_sequence<1024>());
  const char* asked = getenv("TOY_KERNELS");
  std::string borrowed = ",contiguous,strided_copy,fill," + std::string(asked ? asked : "") + ",";

  for (auto& [name, kernels] : phi::KernelFactory::Instance().kernels()) {
    bool is_borrowed = borrowed.find("," + name + ",") != std::string::npos;
    bool has_float16 = kernels.count({Backend::CPU, any, DataType::FLOAT16});
    for (auto [key, kernel] : phi::KernelKeyMap(kernels)) {
      void* function = kernel.GetVariadicKernelFn<void*>();
      if (key.backend() != Backend::CPU || key.layout() != any || !function) continue;
      if (is_borrowed) kernels[{toy, any, key.dtype()}] = Moved(kernel, toy, false);
      if (key.dtype() == DataType::FLOAT32 && !has_float16) {
        phi::Kernel empty([](phi::KernelContext*) { abort(); }, hollow.at(signatures.size()));
        signatures.push_back(*empty.mutable_args_def() = kernel.args_def());
        kernels[{toy, any, DataType::FLOAT16}] = Moved(empty, toy, true);
      }
    }
  }
  return true;
}

bool registered = Register();
}  // namespace
