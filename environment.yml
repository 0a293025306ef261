# Everything that building needs, without root: micromamba create -f environment.yml
name: perfloom
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cli11
  - cmake
  - cxx-compiler
  - eigen
  - elfutils
  - expat
  - fast_float
  - fmt
  - libhwloc
  - liblzma-devel
  - ninja
  - nlohmann_json
  - openmpi
  - pkg-config
  - plotly
  - tbb-devel
  - zlib
  - zstd
