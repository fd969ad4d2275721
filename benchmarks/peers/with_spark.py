from pathlib import Path

from pyspark.sql import SparkSession

from benchmarks.work import Work


def count(work: Work, target: str) -> None:
    settings = {"master": "local[*]", "ui.enabled": "false", "driver.memory": "6g"}
    settings |= {"driver.host": "127.0.0.1", "sql.shuffle.partitions": "4"}
    spark = SparkSession.builder.config(map={f"spark.{k}": v for k, v in settings.items()})
    lines = spark.getOrCreate().read.text(work.input)
    words = lines.selectExpr(f"explode(split(value, '[ {work.blanks}]+')) word").where("word <> ''")
    rows = words.groupBy("word").count().sortWithinPartitions("word")
    writer = rows.selectExpr("concat(word, '\t', count)").write.mode("overwrite")
    writer.text(str(Path(target).parent))
