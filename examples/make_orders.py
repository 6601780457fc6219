"""Writes orders.parquet: a generated table of a web shop's orders. No real order is in it.

Whether an order is returned follows four planted patterns, and otherwise chance.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

# Each category's share of orders, and its typical price.
CATEGORIES = {
    "clothing": (0.27, 45),
    "shoes": (0.14, 80),
    "electronics": (0.15, 190),
    "home": (0.18, 55),
    "books": (0.14, 17),
    "toys": (0.12, 28),
}


def orders(rows=12_000, seed=7):
    random = np.random.default_rng(seed)

    def pick(shares):
        return random.choice(list(shares), rows, p=list(shares.values()))

    category = pick({name: share for name, (share, _) in CATEGORIES.items()})
    typical = np.array([CATEGORIES[name][1] for name in category])
    price = np.round(typical * random.lognormal(0, 0.55, rows)) - 0.01
    worn = np.isin(category, ["clothing", "shoes"])
    sizes = np.where(worn, pick({1: 0.7, 2: 0.23, 3: 0.07}), 1)
    discount = pick({0: 0.52, 10: 0.18, 20: 0.12, 30: 0.08, 40: 0.06, 50: 0.04})
    shipping = pick({"standard": 0.66, "express": 0.22, "pickup": 0.12})
    delivery = 1 + random.poisson(random.gamma(3, np.where(shipping == "standard", 1.3, 0.3)))
    earlier = random.negative_binomial(1, 0.25, rows)
    payment = pick({"card": 0.55, "wallet": 0.25, "invoice": 0.2})
    age = np.clip(random.normal(41, 13, rows), 18, 85).astype(int)
    day = np.sort(random.integers(0, 365, rows))

    chance = np.select(
        [
            sizes > 1,
            delivery >= 10,
            (category == "electronics") & (price >= 200) & (earlier == 0),
            worn & (payment == "invoice") & (discount >= 30),
        ],
        [0.86, 0.7, 0.72, 0.75],
        0.07,
    )
    return pa.table(
        {
            "order_id": 100_001 + np.arange(rows),
            "ordered_on": np.datetime64("2025-01-01") + day,
            "region": pick({"north": 0.3, "south": 0.25, "east": 0.2, "west": 0.25}),
            "channel": pick({"web": 0.5, "app": 0.38, "marketplace": 0.12}),
            "category": category,
            "price": np.round(price, 2),
            "discount_pct": discount,
            "sizes_ordered": sizes,
            "payment": payment,
            "shipping": shipping,
            "delivery_days": pa.array(delivery, mask=shipping == "pickup"),
            "earlier_orders": earlier,
            "customer_age": pa.array(age, mask=random.random(rows) < 0.15),
            "gift": random.random(rows) < 0.08,
            "returned": np.where(random.random(rows) < chance, "yes", "no"),
        }
    )


if __name__ == "__main__":
    path = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("orders.parquet")
    pq.write_table(orders(), path, compression="zstd")
