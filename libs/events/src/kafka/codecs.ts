import kafkajs from 'kafkajs';

/** Lets kafkajs read every codec that Kafka has. Each library is loaded with the first batch that needs it. */
export function addCodecs(): void {
  const { CompressionCodecs: codecs, CompressionTypes: types } = kafkajs;
  codecs[types.Snappy] = () => ({ decompress: fromSnappy });
  codecs[types.LZ4] = () => ({ decompress: fromLz4 });
  codecs[types.ZSTD] = () => ({ decompress: fromZstd });
}

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
/** The magic and two versions. */
const XERIAL_HEADER_BYTES = 16;

/** librdkafka writes one raw block. Java's xerial stream is a header, and then blocks that each follow their length. */
async function fromSnappy(batch: Buffer): Promise<Buffer> {
  const { uncompressSync } = await import('snappy');
  const inflate = (block: Buffer): Buffer => uncompressSync(block, { asBuffer: true }) as Buffer;
  const hasHeaderAt = (at: number): boolean => XERIAL_MAGIC.equals(batch.subarray(at, at + XERIAL_MAGIC.length));
  if (!hasHeaderAt(0)) return inflate(batch);
  const blocks = [];
  for (let at = 0; at < batch.length;) {
    const end = at + (hasHeaderAt(at) ? XERIAL_HEADER_BYTES : 4 + batch.readUInt32BE(at));
    if (!hasHeaderAt(at)) blocks.push(inflate(batch.subarray(at + 4, end)));
    at = end;
  }
  return Buffer.concat(blocks);
}

async function fromLz4(batch: Buffer): Promise<Buffer> {
  const { decompressFrame } = await import('lz4-napi');
  return decompressFrame(batch);
}

async function fromZstd(batch: Buffer): Promise<Buffer> {
  const { decompress } = await import('fzstd');
  return Buffer.from(decompress(batch));
}
