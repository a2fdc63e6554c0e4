# In the checkout: micromamba create -f environment.yml, or conda env create -f environment.yml
name: mldf
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - -r requirements.txt
      - -e .[dev]
