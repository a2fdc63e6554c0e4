"""A table whose labels have planted causes."""

import numpy as np
import pandas as pd

FILLER = [
    "please", "my", "the", "order", "was", "late", "today",
    "help", "parcel", "account", "again", "thanks", "box", "shop", "card",
]  # fmt: skip
STAFF = [f"{first} {last}" for first in ("Ann", "Bo", "Cy", "Di") for last in ("Li", "Moss", "Roy")]
CAUSES = {
    "money": "text: refund",
    "angry": "text: 😡",
    "large": "amount",
    "north": "region",
    "senior": "staff: Ann Roy",
    "weekend": "sent",
}


def tickets(n_rows, seed):
    random = np.random.default_rng(seed)
    money, angry = random.random((2, n_rows)) < 0.3
    words = [
        random.permutation([*random.choice(FILLER, 6), *["Refund"] * int(m), *["😡"] * int(a)])
        for m, a in zip(money, angry, strict=True)
    ]
    X = pd.DataFrame(
        {
            "id": [f"t{row}" for row in range(n_rows)],
            "text": [" ".join(each) for each in words],
            "amount": random.uniform(0, 100, n_rows).round(1),
            "noise": random.normal(size=n_rows),
            "region": random.choice(["north", "south", "east", "west"], n_rows),
            "staff": ["|".join(random.choice(STAFF, 3, replace=False)) for _ in range(n_rows)],
            "sent": np.datetime64("2024-01-01") + random.integers(0, 300, n_rows),
        }
    )
    planted = [
        money,
        angry,
        X["amount"] > 70,
        X["region"] == "north",
        X["staff"].str.contains("Ann Roy"),
        X["sent"].dt.day_of_week >= 5,
    ]
    return X, pd.DataFrame(dict(zip(CAUSES, planted, strict=True))).astype(int)
