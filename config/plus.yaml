# MLDF+ against MLDF, on the datasets of `python -m benchmarks.plus`.
study: plus
repeats: 10
datasets: [cal500, enron, image, scene, yeast, emotions, birds, {name: bibtex, repeats: 3}]
methods: [mldf, mldf-plus]
