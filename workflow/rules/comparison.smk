RESULT = f"{FOLDER}/results/{{dataset}}/{{method}}/{{split}}.json"


rule plan:
    """Write down what the study holds, for MLflow and the report."""
    input:
        lambda wildcards: needs(PLAN),
    output:
        str(PLAN),
    log:
        f"{FOLDER}/logs/plan.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=SMALL_JOB_MB,
    params:
        command=lambda wildcards: step("plan", folder=FOLDER, fields=asdict(AGENDA.plan)),
    shell:
        "{params.command:q} > {log:q} 2>&1"


def compile_command(wildcards):
    due = [order for path, order in AGENDA.orders.items() if path in DUE]
    return step("compile_kernels", estimators=sorted(set().union(*map(estimators_to_compile, due))))


rule compile:
    """Fill numba's cache once, so that the fits need not each compile."""
    output:
        temp(touch(COMPILED)),
    log:
        f"{FOLDER}/logs/compile.log",
    localrule: True
    threads: 1
    priority: 2
    resources:
        mem_mb=2 * SMALL_JOB_MB,
    params:
        command=compile_command,
    shell:
        "{params.command:q} > {log:q} 2>&1"


rule fit:
    """Score one method on one split of one dataset."""
    input:
        fit_inputs(RESULT),
    output:
        RESULT,
    log:
        f"{FOLDER}/logs/fit/{{dataset}}/{{method}}/{{split}}.log",
    group:
        batch
    threads: 1
    resources:
        mem_mb=dataset_memory,
        runtime=batched_minutes,
    params:
        command=fit_command,
    shell:
        "{params.command:q} {threads} > {log:q} 2>&1"
