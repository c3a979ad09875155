# What the generators of test data run on, and the linters for Python.
channels: [conda-forge]
dependencies:
  - python=3.12
  - tensorflow-cpu=2.19.1
  - tf-keras=2.19.0
  - keras=3.15.1
  - ruff=0.16.9
  - mypy=1.20.0
