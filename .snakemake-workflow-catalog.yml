# How the Snakemake workflow catalogue shows this workflow. config/README.md describes its config.
usage:
  mandatory-flags:
    desc: >-
      None. The Snakefile imports mldf, so install it beside Snakemake first, with `pip install .`
      in a checkout.
    flags:
  software-stack-deployment:
    conda: true
    singularity: false
    singularity+conda: false
  report: true
