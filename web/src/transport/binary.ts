/** Copy MessagePack binary into its own buffer, because typed array views need an aligned offset. */
export const copyAligned = (bytes: Uint8Array): ArrayBuffer => bytes.slice().buffer;
