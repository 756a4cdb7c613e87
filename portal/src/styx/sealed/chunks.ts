// The AES-256-GCM chunks of sealed objects and of artifacts.

/** Of each chunk but the last, before its tag. */
export const CHUNK_BYTES = 65_536;
export const TAG_BYTES = 16;

/** The chunk's place, and whether it is the last: so chunks cannot be moved, dropped or added. */
export function nonceOf(index: number, last: boolean): BufferSource {
  const nonce = new DataView(new ArrayBuffer(12));
  nonce.setUint32(7, index);
  nonce.setUint8(11, Number(last));
  return nonce;
}
