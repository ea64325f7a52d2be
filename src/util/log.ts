import { destination, pino } from "pino";

export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;

type LogMethod = (fields: object, message: string) => void;

/** What paidonce needs of a logger; a pino logger fits. It is never given secrets, bodies or buyers' data. */
export interface Logger {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}

const MAX_BUFFERED_BYTES = 16 * 1024 * 1024;

/** JSON lines on standard output. Lines that cannot be written are dropped: the log must not stop payments. */
export function createLogger(level: (typeof LOG_LEVELS)[number]): Logger {
  // pino's flush at exit retries for ever, so a full disk or a pipe that nobody reads would keep the process alive.
  const skipLastFlush = (): true => {
    stream.flushSync = () => {};
    return true;
  };
  const stream = destination({ dest: 1, sync: false, maxLength: MAX_BUFFERED_BYTES, retryEAGAIN: skipLastFlush });
  stream.on("error", skipLastFlush);
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, base: null, formatters, timestamp: pino.stdTimeFunctions.isoTime }, stream);
}

/** Wraps a user's logger, so that a method that throws or rejects loses its line and nothing else. */
export function isolateLogger(logger: Logger): Logger {
  const createWriter =
    (level: keyof Logger): LogMethod =>
    (fields, message) =>
      void Promise.try(() => logger[level](fields, message)).catch(() => {});
  return {
    debug: createWriter("debug"),
    info: createWriter("info"),
    warn: createWriter("warn"),
    error: createWriter("error"),
  };
}

export function getErrorMessage(error: unknown): string {
  if (!(error instanceof Error)) return typeof error === "string" ? error : "something that is not an Error was thrown";
  return error.message || (error as NodeJS.ErrnoException).code || error.name;
}
