REUSE = f"{FOLDER}/ablations/feature_reuse/{{dataset}}/{{split}}.json"
OVERRUN = f"{FOLDER}/ablations/layer_overrun/{{dataset}}/{{split}}.json"
REMOVAL = f"{FOLDER}/ablations/label_removal/{{dataset}}/{{split}}.json"


def reuse_inputs(wildcards):
    output = Path(REUSE.format(**wildcards))
    return [*map(str, AGENDA.gathered[output]), *needs(output, PLAN)]


def reuse_command(wildcards, output):
    return step(
        "gather",
        parts=AGENDA.gathered[Path(output[0])],
        fingerprint=AGENDA.fingerprints[DATASET_NAMES[wildcards.dataset]]["feature_reuse"],
        output=output[0],
    )


rule feature_reuse:
    """Set the three reuse rules side by side, from the same fits as the comparison's."""
    input:
        reuse_inputs,
    output:
        REUSE,
    log:
        f"{FOLDER}/logs/feature_reuse/{{dataset}}/{{split}}.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=SMALL_JOB_MB,
    params:
        command=reuse_command,
    shell:
        "{params.command:q} > {log:q} 2>&1"


rule layer_overrun:
    """Grow the cascade to its last layer, past where it would stop."""
    input:
        fit_inputs(OVERRUN),
    output:
        OVERRUN,
    log:
        f"{FOLDER}/logs/layer_overrun/{{dataset}}/{{split}}.log",
    threads: 1
    # The longest jobs go first, so that no core idles at the end.
    priority: 1
    resources:
        mem_mb=dataset_memory,
        runtime=minutes,
    params:
        command=fit_command,
    shell:
        "{params.command:q} {threads} > {log:q} 2>&1"


rule label_removal:
    """Delete each label from the first layer's output, and see which others suffer."""
    input:
        fit_inputs(REMOVAL),
    output:
        REMOVAL,
    log:
        f"{FOLDER}/logs/label_removal/{{dataset}}/{{split}}.log",
    group:
        batch
    threads: 1
    priority: 1
    resources:
        mem_mb=dataset_memory,
        runtime=batched_minutes,
    params:
        command=fit_command,
    shell:
        "{params.command:q} {threads} > {log:q} 2>&1"
