"""Cut a two-level design into blocks that are confounded only with high interactions.

A contrast is held as an integer with a bit for each run, so that the product of two is their XOR.
"""

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.randomness import generator
from calfold.designs.plan.request import check_possible

_TRIES = 100  # at the contrasts for blocks


def assign_blocks(signs: Floats, blocks: int, what: str) -> Ints:
    """Give each run its block, by the contrasts that are furthest from the main effects."""
    runs = len(signs)
    group = _best_group(_contrast_orders(signs), blocks)
    possible = [2**power for power in range(len(group).bit_length())]
    check_possible(blocks, possible, f"{what}, in {runs} runs,", "blocks")
    places = possible[:-1]  # of the group's generators, each of which gives one bit of the block's number
    bits = np.array([list(f"{group[place]:0{runs}b}") for place in places], dtype=np.intp)
    return places @ bits


def _contrast_orders(signs: Floats) -> dict[int, int]:
    """Find every contrast of the design, with the order of its simplest alias. The mean's is 0."""
    main_effects = []
    for column in signs.T:
        digits = "".join("0" if sign == column[0] else "1" for sign in column)
        main_effects.append(int(digits, 2))
    orders = {0: 0}
    newest = [0]
    order = 0
    while newest:
        order += 1
        products = dict.fromkeys(a ^ b for a in newest for b in main_effects)
        newest = [product for product in products if product not in orders]
        orders |= dict.fromkeys(newest, order)
    return orders


def _best_group(orders: dict[int, int], size: int) -> list[int]:
    """Search at random for up to `size` contrasts, closed under products, whose orders are highest.

    The group's generators stand at its places 1, 2, 4, ...
    """
    rng = generator(0, "blocks")
    contrasts = list(orders)[1:]
    groups = [[0]]
    for least in range(2, max(orders.values()) + 1):
        for _ in range(_TRIES):
            group = [0]
            for place in rng.permutation(len(contrasts)):
                if len(group) >= size:
                    break
                products = [contrasts[place] ^ other for other in group]
                if all(orders[product] >= least for product in products):
                    group += products
            groups.append(group)
    return max(groups, key=lambda group: (len(group), sorted(orders[contrast] for contrast in group)))
