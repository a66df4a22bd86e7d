// An uncompressed zip, as parts for a Blob. The files stay on the disk until it is sent.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const TABLE = Int32Array.from({ length: 256 }, (_, crc) => {
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    return crc;
  });
  const crc32 = (bytes) => {
    let crc = -1;
    for (let i = 0; i < bytes.length; i++) crc = TABLE[(crc ^ bytes[i]) & 255] ^ (crc >>> 8);
    return ~crc;
  };
  const two = (value) => [value & 255, (value >>> 8) & 255], four = (value) => [...two(value), ...two(value >>> 16)];
  const zeros = (count) => Array(count).fill(0);
  const VERSION = two(20), UTF8 = two(0x800), STORED = two(0), IN_1980 = four(0x210000);

  // Takes [path, Blob] pairs. A file that cannot be read goes in empty, for the server to list.
  deck.zip = async (entries, progress) => {
    const parts = [], index = [];
    let offset = 0;
    for (const [path, file] of entries) {
      const bytes = new Uint8Array(await file.arrayBuffer().catch(() => [])), name = new TextEncoder().encode(path), size = four(bytes.length);
      const about = [...VERSION, ...UTF8, ...STORED, ...IN_1980, ...four(crc32(bytes)), ...size, ...size, ...two(name.length), ...zeros(2)];
      const header = Uint8Array.of(...four(0x04034b50), ...about, ...name);
      index.push(Uint8Array.of(...four(0x02014b50), ...VERSION, ...about, ...zeros(10), ...four(offset), ...name));
      parts.push(header, bytes.length ? file : "");
      offset += header.length + bytes.length;
      progress(index.length / entries.length);
    }
    const count = two(Math.min(index.length, 0xffff)), length = index.reduce((sum, entry) => sum + entry.length, 0);
    return [...parts, ...index, Uint8Array.of(...four(0x06054b50), ...zeros(4), ...count, ...count, ...four(length), ...four(offset), ...zeros(2))];
  };
})();
