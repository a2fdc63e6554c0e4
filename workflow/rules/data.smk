rule download:
    """Get one file of a benchmark, and check its checksum."""
    output:
        "data/{dataset}/{file}",
    log:
        f"{FOLDER}/logs/download/{{dataset}}/{{file}}.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=SMALL_JOB_MB,
    params:
        command=lambda wildcards: step("download", **wildcards),
    shell:
        # Progress belongs on the terminal too.
        "{params.command:q} 2>&1 | tee {log:q} >&2"


def prepare_inputs(wildcards):
    name = DATASET_NAMES[wildcards.dataset]
    return needs(store.facts_path(FOLDER, name), PLAN, *AGENDA.downloads(name))


def prepare_command(wildcards):
    entry = CONFIG.datasets[DATASET_NAMES[wildcards.dataset]]
    return step(
        "prepare",
        folder=FOLDER,
        name=entry.name,
        path=entry.path,
        options=entry.options,
        protocol=CONFIG.protocol,
        fingerprint=AGENDA.data_fingerprints[entry.name],
    )


rule prepare:
    """Read a dataset once, and store it in the form that the jobs load."""
    input:
        prepare_inputs,
    output:
        facts=f"{FOLDER}/datasets/{{dataset}}.json",
        arrays=f"{FOLDER}/datasets/{{dataset}}.npz",
    log:
        f"{FOLDER}/logs/prepare/{{dataset}}.log",
    threads: 1
    priority: 1
    resources:
        mem_mb=dataset_memory,
    params:
        command=prepare_command,
    shell:
        "{params.command:q} > {log:q} 2>&1"
