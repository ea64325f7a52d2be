/** Throw it from a handler that certainly did nothing. The task is tried again later, whatever the guarantee. */
export class NotDone extends Error {
  override readonly name = "NotDone";
}

/** Throw it from a handler that did nothing and never will. The task goes to review at once. */
export class Refused extends Error {
  override readonly name = "Refused";
}
