"""What twenty simulated answers gain, on the test bags that were never asked about.

python -m benchmarks.teaching [--seeds 3] [--jobs 2]
"""
