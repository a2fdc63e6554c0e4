cores: all
scheduler: greedy
keep-going: true
show-failed-logs: true
# So that a run after a kill needs no flags. The workflow has a lock of its own.
nolock: true
rerun-incomplete: true
