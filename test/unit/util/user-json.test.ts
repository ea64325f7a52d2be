import * as fc from "fast-check";
import { isSafeNumber, LosslessNumber, parse } from "lossless-json";
import { expect, it } from "vitest";
import { parseUserJson } from "../../../src/util/json.js";

it("parseUserJson keeps exactly the numbers that a float would alter as text", () => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,20})(\.\d{1,20})?([eE][+-]?\d{1,3})?$/, { size: "medium" });
  const readNumber = (source: string) => (isSafeNumber(source) ? Number(source) : new LosslessNumber(source));
  fc.assert(
    fc.property(number, fc.constantFrom("#", "[#]", '[1, #, "2"]', '{"a":\n#}'), (source, template) => {
      const json = template.replace("#", source);
      expect(parseUserJson(json)).toStrictEqual(parse(json, null, readNumber));
    }),
    { numRuns: 2000 },
  );
});
