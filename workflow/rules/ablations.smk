rule feature_reuse:
    """Set the three reuse rules side by side, from the same fits as the comparison's."""
    input:
        reuse_inputs,
    output:
        stamp("feature_reuse/{dataset}/{split}"),
    log:
        log_of("feature_reuse/{dataset}/{split}"),
    localrule: True
    conda:
        CONDA_ENV
    threads: 1
    resources:
        mem_mb=SMALL_JOB_MB,
    params:
        command=reuse_command,
    shell:
        "{params.command:q} {threads} > {log:q} 2>&1 && touch {output:q}"


# Grow the cascade to its last layer, past where it would stop.
use rule fit as layer_overrun with:
    output:
        stamp("{method}/{dataset}/{split}"),
    log:
        log_of("{method}/{dataset}/{split}"),
    wildcard_constraints:
        method="layer_overrun",
    # The longest jobs go first, so that no core idles at the end.
    priority: 1
    group:
        lambda wildcards: None
    resources:
        mem_mb=dataset_memory,
        runtime=lambda wildcards: minutes(fit_job(wildcards), batched=False),


# Delete each label from the first layer's output, and see which others suffer.
use rule fit as label_removal with:
    output:
        stamp("{method}/{dataset}/{split}"),
    log:
        log_of("{method}/{dataset}/{split}"),
    wildcard_constraints:
        method="label_removal",
    priority: 1
