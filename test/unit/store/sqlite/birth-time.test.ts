import { expect, test } from "vitest";
import { getBirthTime } from "../../../../src/store/sqlite/birth-time.js";

test.for([
  ["a modified file", [5n, 9n], [1n, 7n], "5"],
  ["a file that has not changed since its creation", [5n, 5n], [1n, 7n], "5"],
  ["a file system without birth times", [0n, 9n], [0n, 7n], undefined],
  ["Node's fallback to ctime", [9n, 9n], [7n, 7n], undefined],
] as const)("getBirthTime for %s", ([, fileTimes, directoryTimes, expected]) => {
  const getFileTimes = (path: string) => {
    const [birthtimeNs, ctimeNs] = path === "/data" ? directoryTimes : fileTimes;
    return { birthtimeNs, ctimeNs };
  };
  expect(getBirthTime("/data/paidonce.db", getFileTimes)).toBe(expected);
});
