def total(prices: list[int], discount: int) -> int:
    """Return the sum of the prices, less the discount."""
    return sum(prices) + discount
