const STATUS = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  too_slow: 408,
  conflict: 409,
  stale_preview: 409,
  too_large: 413,
  bad_config: 500,
  provider_failed: 502,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof STATUS;

/** An error that the caller can act on. Its message holds no secret. */
export class PaidOnceError extends Error {
  override readonly name = "PaidOnceError";
  /** The HTTP status that the API responds with. */
  readonly status: number;
  /** The path of the invalid field or option. */
  readonly field: string | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options: { field?: string; cause?: unknown } = {},
  ) {
    super(message, options);
    this.status = STATUS[code];
    this.field = options.field;
  }
}
