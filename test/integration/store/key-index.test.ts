import { expect, test } from "vitest";
import { KeyIndex } from "../../../src/store/key-index.js";

test("every key keeps its first line and value", () => {
  using index = new KeyIndex();
  const lines = Array.from({ length: 20_000 }, (_, n) => n + 1);
  expect(lines.filter((line) => index.add(`key-${line}`, line, `value-${line}`))).toEqual([]);
  expect(lines.map((line) => index.add(`key-${line}`, 0))).toEqual(
    lines.map((line) => ({ line, value: `value-${line}` })),
  );
  expect(lines.filter((line) => index.has(`other-${line}`))).toEqual([]);
});

test("keys that differ only in case, number format or after a NUL are distinct", () => {
  using index = new KeyIndex();
  const keys = ["a", "A", "1", "01", "1.0", "a\0b", "a\0c"];
  expect(keys.filter((key, line) => index.add(key, line))).toEqual([]);
  expect(keys.filter((key) => index.has(key))).toEqual(keys);
});

test("reads the entries that are not excluded: in file order if there are few, and otherwise in key order", () => {
  using index = new KeyIndex();
  const readLines = () => Array.from(index.readEntries(), ({ line }) => line);
  for (const [line, key] of ["c", "b", "a"].entries()) index.add(key, line);
  index.exclude("b");
  expect(readLines()).toEqual([0, 2]);
  for (let line = 3; line < 2000; line++) index.add(`d${line}`, line);
  expect(readLines().slice(0, 2)).toEqual([2, 0]);
});
