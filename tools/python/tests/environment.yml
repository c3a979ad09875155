# All that the wheel may need. .ci/check_wheel installs it here.
channels: [conda-forge]
dependencies:
  - python=3.12
  - numpy
  - pip
