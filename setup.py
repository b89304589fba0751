"""Map the root folders into the ``sporeform`` package and compile their kernels."""

import multiprocessing
import os
import platform
import shutil
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

FOLDERS = ["core", "dataset", "transforms", "vision", "text", "audio", "legacy"]
ALIAS = "sporeform/_alias"
# Cython's memoryview support is compiled once, into this module, instead of into each kernel.
SHARED = "sporeform.core._cython_runtime"
# A kernel that holds this line is also compiled for each of VARIANTS; see core/isa.py.
VARIANTS_MARK = "# sporeform: cpu-variants"
VARIANTS = {"v3": ["-march=x86-64-v3"], "v4": ["-march=x86-64-v4", "-mavx512vbmi"]}
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"]
# Names a CPU variant. That one alone is built, with bounds checks and sanitizers; see tox.ini.
CHECKED = os.environ.get("SPOREFORM_CHECKED")
SANITIZERS = ["-O1", "-g1", "-fsanitize=address,undefined"] if CHECKED else []
BUILD = f"build/checked-{CHECKED}" if CHECKED else "build"
# C that was generated with one NumPy's declarations may not compile with another's headers.
GENERATED = f"numpy-{numpy.__version__}"
DIRECTIVES = {
    "boundscheck": bool(CHECKED),
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "autotestdict": False,
    "auto_pickle": False,
}


def files(pattern):
    return [path for folder in FOLDERS for path in sorted(Path(folder).rglob(pattern))]


def stage_pxd():
    """Cython resolves cimports by folder, so mirror the headers under their real names."""
    root = Path(BUILD, "pxd")
    shutil.rmtree(root, ignore_errors=True)
    for path in files("*.pxd"):
        target = root / "sporeform" / path
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, target)
    return str(root)


def extension(name, sources, flags=(), depends=()):
    return Extension(
        name,
        [source.as_posix() for source in sources],
        depends=list(depends),
        include_dirs=[numpy.get_include()],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION")],
        extra_compile_args=[*FLAGS, *SANITIZERS, *flags],
        extra_link_args=SANITIZERS,
    )


def variant(kernel, level):
    """Compile a kernel's C file again, as ``package._level.kernel``."""
    package, _, leaf = kernel.name.rpartition(".")
    # A source file of its own gives each variant an object file of its own.
    source = Path(f"build/variants-{GENERATED}", f"{kernel.name}.{level}.c")
    if not source.exists():
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(f'#include "../../{kernel.sources[0]}"\n', encoding="utf-8")
    return extension(f"{package}._{level}.{leaf}", [source], VARIANTS[level], kernel.sources)


def extensions():
    sources = {".".join(("sporeform", *p.with_suffix("").parts)): p for p in files("*.pyx")}
    kernels = cythonize(
        [extension(SHARED, []), *(extension(name, [path]) for name, path in sources.items())],
        build_dir=f"{BUILD}/cython-{GENERATED}",
        include_path=[stage_pxd()],
        compiler_directives=DIRECTIVES,
        # A process that is not forked would run this file again.
        nthreads=os.cpu_count() if multiprocessing.get_start_method() == "fork" else 0,
        shared_utility_qualified_name=SHARED,
    )
    hot = {name for name, path in sources.items() if VARIANTS_MARK in path.read_text("utf-8")}
    levels = VARIANTS if platform.machine() == "x86_64" else {}
    if CHECKED:
        for kernel in kernels:
            kernel.extra_compile_args += levels.get(CHECKED, []) if kernel.name in hot else []
        return kernels
    return kernels + [variant(k, level) for k in kernels if k.name in hot for level in levels]


class BuildPy(build_py):
    """Also write the path file that makes ``import mindspore.dataset`` find us."""

    def run(self):
        super().run()
        if self.editable_mode:
            folder = self.get_finalized_command("install").install_lib
            entry = Path("src", ALIAS).resolve()
        else:
            folder, entry = self.build_lib, ALIAS
        Path(folder, "sporeform_alias.pth").write_text(f"{entry}\n", encoding="utf-8")


class BuildExt(build_ext):
    """Create the variants' folders, which hold no source, when building in place."""

    def run(self):
        """Also remove what was built in place and is now unwanted, since it could hide a module."""
        wanted = {extension.name for extension in self.extensions}
        for path in files("*.so") if self.inplace else ():
            if ".".join(("sporeform", *path.parts[:-1], path.name.split(".")[0])) not in wanted:
                path.unlink()
        super().run()

    def copy_file(self, source, target, *args, **kwargs):
        Path(target).parent.mkdir(exist_ok=True)
        return super().copy_file(source, target, *args, **kwargs)


found = find_packages(include=[pattern for name in FOLDERS for pattern in (name, f"{name}.*")])
setup(
    packages=[
        *find_packages("src"),
        "sporeform._alias.mindspore",
        *(f"sporeform.{name}" for name in found),
    ],
    package_dir={"sporeform": "src/sporeform", **{f"sporeform.{name}": name for name in FOLDERS}},
    include_package_data=False,
    ext_modules=extensions(),
    cmdclass={"build_py": BuildPy, "build_ext": BuildExt},
    options={"build": {"build_base": BUILD}, "build_ext": {"parallel": os.cpu_count()}},
)
