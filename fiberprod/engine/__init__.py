"""Sum-product on integer codes. Nothing here knows a label.

A cell of any set is a tuple of codes, one for each of the set's axes (`rows`). A map computes
codes from codes (`rule`). A vector is a product of tables along a tree (`tree`), which can be
summed onto some axes (`contraction`) or sampled (`drawing`).
"""
