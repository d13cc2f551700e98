"""The emulated card that a profile describes."""

from paddle_ref.backends.emulated import EmulatedBackend, Model
from paddle_ref.backends.kernel_lists import KernelList
from paddle_ref.profiles.format import Profile


class ProfiledCard(EmulatedBackend):
    _is_profile = True

    def __init__(self, profile: Profile) -> None:
        self.name, self.profile = profile.name, profile
        self.visible_variable = profile.visible_variable
        self.selected_variable = f"FLAGS_selected_{profile.name.replace('-', '_')}s"
        self.black_list_needs_both_names = is_xpu = profile.kind == "xpu"
        self.black_list_variable = "XPU_BLACK_LIST" if is_xpu else "CUSTOM_DEVICE_BLACK_LIST"
        dtypes = {kernel: set(names) for kernel, names in profile.kernels.items()}
        listed = KernelList(dtypes, profile.date, profile.paddle_version)
        self._model = Model(profile.model, profile.memory_bytes or 0, listed)

    def model(self) -> Model:
        return self._model

    def paddles_kind(self) -> str:
        return self.profile.kind

    def amp_dtypes(self) -> list[str]:
        products = self.profile.kernels.get("matmul", [])
        return [name for name in ("float16", "bfloat16") if name in products]

    def caveats(self) -> list[str]:
        profile = self.profile
        unlimited = "" if profile.memory_bytes else " Its memory is not known, so it has no limit."
        return [
            f"{self.name} is emulated from a kernel list of {profile.date}. Its rounding is not "
            f"modelled: it computes as the CPU does, and the real card may not.{unlimited}"
        ]
