rule report:
    """Make the page, the tables and the figures from the result files."""
    input:
        lambda wildcards: waits_for(stamps().wanted),
    output:
        stamp("report/study"),
    log:
        log_of("report/study"),
    localrule: True
    conda:
        CONDA_ENV
    threads: 1
    resources:
        mem_mb=2 * SMALL_JOB_MB,
    params:
        command=lambda wildcards, output: [*python(), "-P", SCRIPTS / "render_report.py", FOLDER],
        manifest=lambda wildcards, output: manifest_digest(PLAN.manifest),
    shell:
        "{params.command:q} {params.manifest} {output:q} > {log:q} 2>&1"
