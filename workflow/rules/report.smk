rule report:
    """Make the page, the tables and the figures from the result files."""
    input:
        str(PLAN),
        [str(store.facts_path(FOLDER, name)) for name in CONFIG.datasets],
        [str(path) for path in [*AGENDA.orders, *AGENDA.gathered]],
    output:
        page=report(f"{FOLDER}/index.html", caption="../report/page.rst", category="Study"),
        scores=report(f"{FOLDER}/results.csv", caption="../report/scores.rst", category="Study"),
        figures=report(
            directory(f"{FOLDER}/figures"),
            patterns=["{name}.png"],
            caption="../report/figure.rst",
            category="Figures",
        ),
    log:
        f"{FOLDER}/logs/report.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=2 * SMALL_JOB_MB,
    params:
        command=lambda wildcards: [*PYTHON, str(SCRIPTS / "render_report.py"), FOLDER],
    shell:
        "{params.command:q} > {log:q} 2>&1"


onsuccess:
    results = [store.read_result(path) for path in AGENDA.orders if path.exists()]
    if failed := [result for result in results if result.status != "ok"]:
        reasons = {(each.method, each.dataset): each.reason for each in failed}
        logger.warning(
            f"{len(failed)} of {len(results)} fits gave no scores:\n"
            + "".join(f"  {m} on {d}: {reason}\n" for (m, d), reason in reasons.items())
            + "To try them again, add retry_failed=true to --config."
        )
    if Path(rules.report.output.page).exists():
        logger.info(f"The report is {rules.report.output.page}")


onerror:
    # The other jobs went on after the failure, and its cause has scrolled away.
    logs = [path for path in Path(FOLDER, "logs").rglob("*.log") if path.stat().st_mtime > STARTED]
    lines = (line for path in logs for line in path.read_text(errors="replace").splitlines())
    for line in dict.fromkeys(line for line in lines if line.startswith("Error: ")):
        logger.error(line)
