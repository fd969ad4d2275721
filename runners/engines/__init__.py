"""Flink and Spark: their jars, their job server, and the Python workers that they call."""
