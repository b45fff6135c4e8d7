"""Measurements too slow or too variable for the tests. Run: python -m benchmarks"""
