import type { Settings } from "../config/settings.js";
import type { Source } from "../config/sources.js";
import { createFieldError } from "../validation/parse-input.js";

/** Returns a source that may sign test payments. Throws for a live source, which would deliver an unpaid order. */
export function getTestSource({ sources }: Settings, name: string): Source {
  const source = sources.get(name);
  if (!source) throw createFieldError("invalid", ["source"], `must be one of ${[...sources.keys()].join(", ")}`);
  if (source.mode === "test") return source;
  const message = `"${name}" has mode: live, so a made-up payment would be delivered like a real one. Use a source with mode: test, and its own secret and merchant. To test the path to a live source, run \`paidonce doctor --url\`.`;
  throw createFieldError("invalid", ["source"], message);
}
