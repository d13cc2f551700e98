"""The CMake file that a build includes."""

from paddle_ref.tools.xpu_sdk.release import Release

FILE_NAME = "xpu.cmake"

_TEMPLATE = """\
# Written by `paddle-ref xpu-sdk install`, which replaces it. Include it, and link xpulib.

# For Paddle-Lite, which must fetch the same release.
set(XPU_SDK_URL %(XPU_SDK_URL)s)
set(XPU_SDK_ENV %(XPU_SDK_ENV)s)

if(XPU_BASE_URL)
  string(REGEX REPLACE "/+$" "" XPU_BASE_URL "${XPU_BASE_URL}")
  if(NOT XPU_BASE_URL STREQUAL XPU_SDK_URL)
    message(FATAL_ERROR "XPU_BASE_URL is ${XPU_BASE_URL}, but this SDK is for ${XPU_SDK_URL}. "
                        "Install it again with --base-url.")
  endif()
endif()

set(XPU_INC_DIR "${CMAKE_CURRENT_LIST_DIR}/include")
set(XPU_LIB_DIR "${CMAKE_CURRENT_LIST_DIR}/lib")
set(XPU_HAS_BKCL %(bkcl)s)

if(WITH_XPU_BKCL AND NOT XPU_HAS_BKCL)
  message(FATAL_ERROR "WITH_XPU_BKCL is on, but this SDK lacks BKCL. Install it again with --bkcl.")
endif()

if(NOT TARGET xpulib)
  add_library(xpulib INTERFACE IMPORTED GLOBAL)
  target_include_directories(xpulib INTERFACE "${XPU_INC_DIR}")
  # A program's run path serves only the libraries that it names itself, so it must name them all.
  target_link_libraries(xpulib INTERFACE "-Wl,--push-state,--no-as-needed"
                        "${XPU_LIB_DIR}/libxpuapi.so" "${XPU_LIB_DIR}/libxpurt.so")
  if(XPU_HAS_BKCL AND (WITH_XPU_BKCL OR NOT DEFINED WITH_XPU_BKCL))
    target_link_libraries(xpulib INTERFACE "${XPU_LIB_DIR}/libbkcl.so")
    target_compile_definitions(xpulib INTERFACE PADDLE_WITH_XPU_BKCL)
  endif()
  target_link_libraries(xpulib INTERFACE "-Wl,--pop-state")
endif()
"""


def cmake_file(release: Release, bkcl: bool) -> str:
    """It holds no path of this machine, so the SDK's folder can be moved."""
    values = {name: literal(value) for name, value in release.for_lite.items()}
    return _TEMPLATE % (values | {"bkcl": "ON" if bkcl else "OFF"})


def literal(text: str) -> str:
    """Quote ``text`` as a CMake bracket argument, in which CMake expands nothing.

    The brackets get enough ``=`` signs that ``text`` cannot contain the closing one.
    """
    fence = "="
    while f"]{fence}" in text:
        fence += "="
    return f"[{fence}[{text}]{fence}]"
