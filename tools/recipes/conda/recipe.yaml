# rattler-build build --recipe tools/recipes/conda --output-dir /tmp/conda
package:
  name: mpio
  version: 0.2.0

source:
  git: ../../..

build:
  script:
    - cargo build --release --locked --package mpio-tools --target-dir target
    - target/release/mpio install --prefix "$PREFIX" --overlay
    - tools/licences licences

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - git
    - python
    - rust >=1.89

tests:
  - script:
      - mpio doctor
      - mpio-bench

about:
  summary: MPI-IO over MPICH or Open MPI, or by itself on one machine
  license: MIT
  license_file:
    - LICENSE
    - licences/
