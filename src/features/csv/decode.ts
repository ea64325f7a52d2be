import { PaidOnceError } from "../../util/errors.js";
import type { CsvInput } from "../../validation/csv-options.js";

const CHUNK_BYTES = 16 * 1024;

/** Yields the input as text. Invalid bytes are an error, because replacing them could make two ids equal. */
export async function* decodeInput(input: CsvInput, encoding = "utf-8"): AsyncGenerator<string, void> {
  const isBuffered = typeof input === "string" || input instanceof Uint8Array;
  if (!isBuffered && !input?.[Symbol.asyncIterator])
    throw new PaidOnceError("invalid", "The CSV input must be a string, a Uint8Array or a stream.");
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  try {
    for await (const chunk of isBuffered ? [input] : input) {
      const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
      decoder ??= new TextDecoder(bytes === chunk ? encoding : "utf-8", { fatal: true });
      for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
        yield decoder.decode(bytes.subarray(start, start + CHUNK_BYTES), { stream: true });
    }
    decoder?.decode();
  } catch (error) {
    if ((error as { code?: string }).code !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error;
    const message = `The file is not ${encoding} text. Save it as "CSV UTF-8", or set the option encoding, for example to windows-1252 or utf-16le.`;
    throw new PaidOnceError("invalid", message, { field: "encoding" });
  }
}
