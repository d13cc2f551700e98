// A custom device for real Paddle: two cards of the type "toy", with host memory and no kernels.
#include <cstdlib>

#include "paddle/phi/backends/device_ext.h"

namespace {
int current = 0;

template <typename... Arguments>
C_Status Nothing(Arguments...) { return C_SUCCESS; }

C_Status Copy(C_Device, void* to, const void* from, size_t size) {
  memcpy(to, from, size);
  return C_SUCCESS;
}
}  // namespace

void InitPlugin(CustomRuntimeParams* params) {
  PADDLE_CUSTOM_RUNTIME_CHECK_VERSION(params);
  params->device_type = const_cast<char*>("toy");
  params->sub_device_type = const_cast<char*>("");
  C_DeviceInterface* device = params->interface;
  memset(device, 0, sizeof *device);
  device->size = sizeof *device;

  device->get_device_count = [](size_t* count) { return *count = 2, C_SUCCESS; };
  device->get_device_list = [](size_t* ids) { return ids[0] = 0, ids[1] = 1, C_SUCCESS; };
  device->set_device = [](C_Device card) { return current = card->id, C_SUCCESS; };
  device->get_device = [](C_Device card) { return card->id = current, C_SUCCESS; };

  device->device_memory_allocate = [](C_Device, void** memory, size_t size) {
    return (*memory = malloc(size)) ? C_SUCCESS : C_FAILED;
  };
  device->device_memory_deallocate = [](C_Device, void* memory, size_t) {
    return free(memory), C_SUCCESS;
  };
  device->device_memory_stats = [](C_Device, size_t* total, size_t* left) {
    return *total = *left = 1 << 28, C_SUCCESS;
  };
  device->device_min_chunk_size = [](C_Device, size_t* size) { return *size = 512, C_SUCCESS; };
  device->memory_copy_h2d = device->memory_copy_d2h = device->memory_copy_d2d = Copy;

  device->create_stream = [](C_Device, C_Stream* stream) {
    return *stream = nullptr, C_SUCCESS;
  };
  device->destroy_stream = device->synchronize_stream = Nothing;
  device->create_event = Nothing;
  device->record_event = device->stream_wait_event = Nothing;
  device->destroy_event = device->synchronize_event = Nothing;
  device->synchronize_device = Nothing;
}
