"""The emulated Cambricon MLU370-X4. Its matrix products are plain float32."""

from paddle_ref.backends.emulated import EmulatedBackend, Model
from paddle_ref.backends.kernel_lists import kernel_list


class EmulatedMLU(EmulatedBackend):
    name = "mlu"
    visible_variable = "MLU_VISIBLE_DEVICES"
    selected_variable = "FLAGS_selected_mlus"
    black_list_variable = "CUSTOM_DEVICE_BLACK_LIST"
    black_list_needs_both_names = False

    def model(self) -> Model:
        return Model("MLU370-X4", 23308 << 20, kernel_list("mlu370"))

    def amp_dtypes(self) -> tuple[str, ...]:
        return ("float16",)
