import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { MAX_BODY_BYTES, SMALL_BODY_BYTES } from "../api/webhooks.js";
import { type ErrorCode, PaidOnceError } from "../util/errors.js";

export const BODY_TIMEOUT_MS = 10_000;
/** The memory limit for all large bodies being read. Small bodies are exempt, so large ones cannot starve them. */
const MAX_BUFFERED_BYTES = 64 * 1024 * 1024;
let bufferedBytes = 0;

const createTooLargeError = (): PaidOnceError => new PaidOnceError("too_large", "The body is over 1 MiB.");

function createAlreadyReadError(): PaidOnceError {
  const message =
    "The body was already read, probably by a middleware such as express.json(), so its signature cannot be checked. Mount paidonce before that middleware.";
  return new PaidOnceError("bad_config", message);
}

export function readNodeBody(request: IncomingMessage & { body?: unknown }): Promise<Buffer> {
  if (Number(request.headers["content-length"]) > MAX_BODY_BYTES) return Promise.reject(createTooLargeError());
  if (!request.readableDidRead && !request.readableEnded) return readStream(request);
  // `express.raw()` keeps the original bytes.
  if (!Buffer.isBuffer(request.body)) return Promise.reject(createAlreadyReadError());
  return request.body.length > MAX_BODY_BYTES ? Promise.reject(createTooLargeError()) : Promise.resolve(request.body);
}

export async function readWebBody(request: Request): Promise<Buffer> {
  if (Number(request.headers.get("content-length")) > MAX_BODY_BYTES) throw createTooLargeError();
  if (request.bodyUsed) throw createAlreadyReadError();
  return request.body ? readStream(Readable.fromWeb(request.body as ReadableStream)) : Buffer.alloc(0);
}

function readStream(stream: Readable): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let totalBytes = 0;
    let reservedBytes = 0;
    const finishRead = (error?: PaidOnceError): void => {
      clearTimeout(timer);
      bufferedBytes -= reservedBytes;
      reservedBytes = 0;
      if (error) {
        stream.off("data", handleChunk).pause();
        reject(error);
      } else {
        resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
      }
      chunks.length = 0;
    };
    const abortRead = (code: ErrorCode, message: string): void => finishRead(new PaidOnceError(code, message));
    const handleChunk = (chunk: Buffer): void => {
      chunks.push(chunk);
      totalBytes += chunk.length;
      if (totalBytes <= SMALL_BODY_BYTES) return;
      reservedBytes += chunk.length;
      bufferedBytes += chunk.length;
      if (totalBytes > MAX_BODY_BYTES) finishRead(createTooLargeError());
      else if (bufferedBytes > MAX_BUFFERED_BYTES) abortRead("unavailable", "Too many large requests are arriving.");
    };
    const timer = setTimeout(() => abortRead("too_slow", "The body took over 10 s to arrive."), BODY_TIMEOUT_MS);
    stream.on("data", handleChunk).on("end", finishRead);
    stream.on("error", () => abortRead("invalid", "The connection closed before the whole body arrived."));
  });
}
