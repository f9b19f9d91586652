"""Spark and Iceberg's Java API, in a JVM of their own on loopback."""

import atexit
import os
import sys
from glob import glob
from uuid import uuid4

from py4j.java_gateway import JavaGateway

OPENED = ["java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch", "sun.util.calendar"]


class Jvm:
    def __init__(self, folder):
        settings = {
            "master": "local[1]",
            "driver.host": "127.0.0.1",
            "local.dir": f"{folder}/spark",
            "ui.enabled": "false",
            "log.level": "ERROR",
            "sql.warehouse.dir": f"{folder}/spark",
            "sql.session.timeZone": "UTC",
            "sql.shuffle.partitions": 1,
            "sql.adaptive.enabled": "false",
            "sql.artifact.isolation.enabled": "false",
            "sql.codegen.wholeStage": "false",
            "sql.codegen.cache.maxEntries": 2000,
            "sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
            "sql.iceberg.executor-cache.enabled": "false",
            "sql.iceberg.vectorization.enabled": "false",
            "sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
            "sql.catalog.lake.type": "hadoop",
            "sql.catalog.lake.warehouse": folder,
            "sql.catalog.lake.cache-enabled": "false",
        }
        options = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256m", "-Xms512m", "-Xmx1g"]
        options += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED]
        options += [f"-Dspark.{name}={value}" for name, value in settings.items()]
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        jars = f"{os.environ['TEST_SPARK_HOME']}/jars"
        self.gateway = JavaGateway.launch_gateway(
            jarpath=glob(f"{jars}/py4j-*.jar")[0],
            classpath=f"{jars}/*",
            javaopts=options,
            die_on_exit=True,
            enable_auth=True,
            redirect_stderr=sys.stderr,
        )
        atexit.register(self.stop)
        self.folder, self.java, self.iceberg = folder, self.gateway.jvm.java, self.gateway.jvm.org.apache.iceberg
        self.spark = self.gateway.jvm.org.apache.spark.sql.classic.SparkSession.builder().getOrCreate()

    def stop(self):
        self.gateway.close()
        self.gateway.java_process.kill()
        self.gateway.java_process.wait()

    def sql(self, statement):
        return self.spark.sql(statement)

    def load(self, name):
        """The table that SQL calls lake.`NAME`.table."""
        return self.iceberg.spark.Spark3Util.loadIcebergTable(self.spark, f"lake.`{name}`.table")

    def array(self, kind, items):
        array = self.gateway.new_array(kind, len(items))
        for index, item in enumerate(items):
            array[index] = item
        return array

    def new_file(self, table):
        return table.io().newOutputFile(f"{table.location()}/data/{uuid4()}.parquet")

    def write(self, new_writer, table, spec, records):
        """Writes one file in the partition of the first record, and returns its closed writer."""
        iceberg, partition = self.iceberg, None
        if spec.isPartitioned():
            partition = iceberg.PartitionKey(spec, table.schema())
            partition.partition(iceberg.data.InternalRecordWrapper(table.schema().asStruct()).wrap(records[0]))
        file = iceberg.encryption.EncryptedFiles.plainAsEncryptedOutput(self.new_file(table))
        writer = new_writer(file, iceberg.FileFormat.PARQUET, partition)
        for record in records:
            writer.write(record)
        writer.close()
        return writer

    def data_file(self, table, records):
        factory = self.iceberg.data.GenericAppenderFactory(table.schema(), table.spec())
        return self.write(factory.newDataWriter, table, table.spec(), records).toDataFile()


def each(iterable):
    iterator = iterable.iterator()
    while iterator.hasNext():
        yield iterator.next()
