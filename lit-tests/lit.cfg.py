"""The lit suite. docs/testing.md lists its substitutions and features."""

import os
import platform
import shlex
import shutil
import subprocess

import lit.formats

if not hasattr(config, "build_folder"):
    lit_config.fatal("name the tests by their path in the build folder, as in: build/lit build/lit-tests/traps")

config.name = "Sluice"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".f90", ".ll", ".sdfg", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.join(config.source_folder, "lit-tests")
config.test_exec_root = os.path.join(config.build_folder, "lit-tests")
config.environment["PATH"] = os.pathsep.join([config.llvm_tools, config.test_tools, config.environment["PATH"]])
if lit_config.maxIndividualTestTimeIsSupported[0] and not lit_config.maxIndividualTestTime:
    lit_config.maxIndividualTestTime = 600

config.available_features.add(platform.machine())
config.available_features.update(f"{target.lower()}-registered-target" for target in config.llvm_targets)
config.available_features.add(f"llvm-{config.llvm_version}")
if config.has_polly:
    config.available_features.add("polly")
if config.sanitized:
    config.available_features.add("sanitized")
for feature, program in {"graphviz": "dot", "chromium": "chromium"}.items():
    if shutil.which(program):
        config.available_features.add(feature)
if "packaging" in lit_config.params:
    config.available_features.add("packaging")

plugin = os.path.join(config.build_folder, "libSluice.so")
loaders = os.path.join(config.build_folder, "sanitized") if config.sanitized else config.llvm_tools
clang = os.path.join(config.llvm_tools, "clang")
loading_clang = config.loading_clang
if not config.sanitized:
    config.environment.update(SLUICE_CLANG=loading_clang, SLUICE_OPT=os.path.join(config.llvm_tools, "opt"))
flang = os.path.join(config.llvm_tools, "flang")
if os.path.exists(flang) and not config.sanitized:
    config.available_features.add("flang")
sluice_opt = os.path.join(config.build_folder, "sluice-opt")
same_output = os.path.join(config.test_source_root, "Inputs", "same_output.py")
remarks = os.path.join(config.test_source_root, "Inputs", "remarks.py")


def links_and_runs(flags, source="int main(void) {}"):
    program = os.path.join(config.test_exec_root, f"probe-{os.getpid()}")
    command = [clang, "-x", "c", "-", "-o", program, *flags.split()]
    try:
        subprocess.run(command, input=f"#include <errno.h>\n{source}".encode(), capture_output=True, check=True)
        subprocess.run([program], env={"LLVM_PROFILE_FILE": os.devnull}, capture_output=True, check=True)
        return True
    except (OSError, subprocess.CalledProcessError):
        return False
    finally:
        if os.path.exists(program):
            os.remove(program)


probes = {"lld": "-fuse-ld=lld -flto", "compiler-rt": "-fprofile-generate", "openmp": "-fopenmp", "runs-32-bit": "-m32"}
config.available_features.update(feature for feature, flag in probes.items() if links_and_runs(flag))
# Most of libmvec came with glibc 2.35.
if links_and_runs("-lmvec", "void _ZGVbN2v_log10(void), (*kept)(void) = _ZGVbN2v_log10; int main(void) {}"):
    config.available_features.add("libmvec")
if shutil.which("ccache"):
    config.available_features.add("ccache")
other_clang = shutil.which("clang-19" if config.llvm_version == "22" else "clang-22")
if other_clang:
    config.available_features.add("other-clang")

# The cost model's verdict depends on the processor, so a test that needs a gain names the same one on every host.
has_v3 = links_and_runs("", 'int main(void) { return !__builtin_cpu_supports("x86-64-v3"); }')

# A name must come before every name that is a prefix of it.
substitutions = {
    "%clangxx": [clang, "--driver-mode=g++"],
    "%clang": [clang],
    "%sluice-opt": [sluice_opt],
    "%rewrite": [os.path.join(config.test_source_root, "Inputs", "rewrite.py"), sluice_opt],
    "%sluicexx": [loading_clang, "--driver-mode=g++", f"-fpass-plugin={plugin}"],
    "%sluice": [loading_clang, f"-fpass-plugin={plugin}"],
    "%flang": [flang],
    "%fortran_output": [same_output, flang, plugin],
    "%opt": [os.path.join(loaders, "opt"), "-load-pass-plugin", plugin],
    "%plugin": [plugin],
    "%same_output": [same_output, loading_clang, plugin],
    "%remarks": [remarks, loading_clang, plugin],
    "%other_clang": [other_clang or "false"],
    "%wide": ["-march=x86-64-v3" if has_v3 else "-march=native"],
    "%llvm_version": [config.llvm_version],
    "%source_folder": [config.source_folder],
    "%build_folder": [config.build_folder],
}
config.substitutions.extend((name, shlex.join(words)) for name, words in substitutions.items())
