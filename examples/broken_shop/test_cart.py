from cart import total

assert total([10, 20], 5) == 25, f"total([10, 20], 5) is {total([10, 20], 5)}, not 25"
print("The test passes.")
