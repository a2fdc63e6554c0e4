rule fit:
    """Score one method on one split of one dataset."""
    input:
        fit_inputs,
    output:
        stamp("fit/{dataset}/{method}/{split}"),
    log:
        log_of("fit/{dataset}/{method}/{split}"),
    group:
        batch
    conda:
        CONDA_ENV
    threads: 1
    resources:
        mem_mb=dataset_memory,
        runtime=fit_minutes,
    params:
        command=lambda wildcards, output: step("fit", asdict(fit_job(wildcards))),
    # Snakemake reruns a rule whose shell line was edited, so an edit here refits every study.
    shell:
        "{params.command:q} {threads} > {log:q} 2>&1 && touch {output:q}"


use rule fit as rescore with:
    output:
        stamp("rescore/{dataset}/{method}/{split}"),
    log:
        log_of("rescore/{dataset}/{method}/{split}"),
    params:
        command=lambda wildcards, output: step("rescore", asdict(fit_job(wildcards))),
