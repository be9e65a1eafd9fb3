# For macOS, Windows and Arm, where only conda-forge has pynini. In this folder:
#   conda env create -f environment.yml && conda activate fstslu
name: fstslu
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - joblib>=1.5
  - python-graphviz>=0.20
  - numba>=0.60
  - numpy>=1.26
  - platformdirs>=4
  - pynini>=2.1.6
  - pyyaml>=6
  - regex>=2023.10
  - rich>=13
  - scikit-learn>=1.5
  - scipy>=1.11
  - typer>=0.16
  - pip
  - pip:
      - --editable .[test]
