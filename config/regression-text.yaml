# The part of `make regression` that has text. Most other methods would take minutes on its words.
study: regression-text
datasets: [{name: nlupp-banking, protocol: {kind: given}}]
methods: [mldf-plus, rf-pct, mlfe]
