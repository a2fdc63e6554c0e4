# MLDF+ against MLDF. `python -m benchmarks.plus study` makes the table of docs/mldf-plus.md from it.
study: plus
repeats: 10
datasets: [cal500, enron, image, scene, yeast, emotions, birds, {name: bibtex, repeats: 3}]
methods: [mldf, mldf-plus]
