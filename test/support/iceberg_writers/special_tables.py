"""Small fixed tables, each with one feature that a random history cannot hold."""

import struct


def write_special_tables(jvm):
    iceberg, java = jvm.iceberg, jvm.java

    def create(name, columns="", properties="'format-version' = 3"):
        jvm.sql(f"create table lake.`{name}`.table (id int {columns}) using iceberg tblproperties ({properties})")
        return f"lake.`{name}`.table"

    def with_columns(name, **types):
        """Spark's SQL has no name for these types."""
        create(name)
        table = jvm.load(name)
        update = table.updateSchema()
        for column, kind in types.items():
            update.addColumn(column, iceberg.types.Types.fromPrimitiveString(kind))
        update.commit()
        return table

    def record(table, *values):
        made = iceberg.data.GenericRecord.create(table.schema())
        for index, value in enumerate(values):
            made.set(index, value)
        return made

    def append(table, file):
        table.newAppend().appendFile(file).commit()

    create("never-written", ", note string")

    # No folder has its feature's name, which an error would then hold by chance.
    for name, format in {"stripes": "orc", "blocks": "avro"}.items():
        table = create(name, properties=f"'write.format.default' = '{format}'")
        jvm.sql(f"insert into {table} values (1)")

    variants = create("semi-structured", ", v variant")
    for changing in ['{"a": [1, "x"]}', '{"a": [2, "x"]}']:
        jvm.sql(f"insert overwrite {variants} values (1, parse_json('{changing}')), (2, parse_json('7')), (3, null)")

    table = with_columns("fine-times", local="timestamp_ns", at="timestamptz_ns")
    for id, time in enumerate(["2026-03-29T02:30:00.000000001", "1969-12-31T23:59:59.999999999"]):
        times = java.time.LocalDateTime.parse(time), java.time.OffsetDateTime.parse(f"{time}Z")
        append(table, jvm.data_file(table, [record(table, id, *times)]))

    table = with_columns("rare-types", token="uuid", clock="time", code="fixed[2]")
    values = java.util.UUID.fromString("f79c3e09-677c-4bbd-a479-3f349cb785e7"), java.time.LocalTime.parse("23:59:59.000001")
    append(table, jvm.data_file(table, [record(table, 1, *values, b"\x00\xff")]))

    # Iceberg 1.10 can declare this type but cannot write a value of it. The file is another table's, with WKB as binary.
    twin = with_columns("wkb", place="binary")
    point = java.nio.ByteBuffer.wrap(struct.pack("<BIdd", 1, 1, 1.5, 2))
    append(with_columns("shapes", place="geometry"), jvm.data_file(twin, [record(twin, 1, point)]))

    # No catalog of Iceberg 1.10 manages keys, so the data file is encrypted and the manifests are not.
    table = with_columns("locked")
    key = java.nio.ByteBuffer.wrap(b"sixteen byte key")
    file = iceberg.encryption.EncryptedFiles.encryptedOutput(jvm.new_file(table), b"the key's name")
    builder = iceberg.parquet.Parquet.write(file.encryptingOutputFile()).forTable(table).withFileEncryptionKey(key)
    rows = builder.withAADPrefix(java.nio.ByteBuffer.wrap(b"prefix")).build()
    row = jvm.gateway.jvm.org.apache.iceberg.shaded.org.apache.avro.generic.GenericData.Record(
        iceberg.avro.AvroSchemaUtil.convert(table.schema(), "table")
    )
    row.put("id", 1)
    rows.add(row)
    rows.close()
    described = iceberg.DataFiles.builder(table.spec()).withEncryptedOutputFile(file).withRecordCount(1)
    append(table, described.build())
