echo hush-$((6 * 7))
grep -q 'sum(prices)' src/price.py
