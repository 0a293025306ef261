"""For Spack 1.0 and newer. Untried: it has never been run."""

from pathlib import Path

from spack.package import depends_on, extends, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Perfloom(CMakePackage):
    """Profiles MPI programs, benchmarks their transfers, and analyses ensembles of runs."""

    git = Path(__file__).resolve().parents[5].as_uri()  # the checkout that holds this recipe

    license("Apache-2.0")

    version("main", branch="main")

    variant("cuda", default=False, description="Build the GPU benchmarks for CUDA")
    variant("rocm", default=False, description="Build the GPU benchmarks for HIP")
    variant("python", default=False, description="Build the Python package")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python", type="build")
    depends_on("py-plotly@6:", type="build")

    depends_on("cli11")
    depends_on("eigen")
    depends_on("elfutils")
    depends_on("expat")
    depends_on("fast-float")
    depends_on("fmt@9:")
    depends_on("hwloc")
    depends_on("intel-tbb@2021:")
    depends_on("mpi@3:")
    depends_on("nlohmann-json")
    depends_on("zstd")

    depends_on("cuda@12:", when="+cuda")
    depends_on("hip", when="+rocm")
    extends("python@3.10:", when="+python")
    depends_on("py-nanobind@2:", type="build", when="+python")

    def cmake_args(self) -> list[str]:
        spec = self.spec
        return [
            self.define("PERFLOOM_MPICC", spec["mpi"].mpicc),
            self.define("PERFLOOM_GPU", spec.satisfies("+cuda") or spec.satisfies("+rocm")),
            self.define_from_variant("PERFLOOM_PYTHON", "python"),
        ]
