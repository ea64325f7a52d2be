export type DateOrder = "dmy" | "mdy";

const MAX_LENGTH = 60;
const MAX_OFFSET_MINUTES = 14 * 60;

// English, Spanish and Dutch.
const MONTHS = "jan ene,feb,mar maa mrt,apr abr,may mei,jun,jul,aug ago,sep,oct okt,nov,dec dic".split(",");
const parseMonthName = (name: string): number =>
  MONTHS.findIndex((names) => names.split(" ").includes(name.slice(0, 3).toLowerCase())) + 1;

const WITH_TIME =
  /^(.+?)(?:(?:T|,? +)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?:\s?([ap])\.? ?m\.?)? ?(Z|UTC|GMT|([+-]\d\d)(?::?([0-5]\d))?)?)?$/i;
const YEAR_FIRST = /^(\d{4})([-/.])(\d{1,2})\2(\d{1,2})$/;
const YEAR_LAST = /^(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)$/;
const DAY_THEN_NAME = /^(?<day>\d{1,2})(?: de |[-/ ])(?<month>[a-z]{3,10})\.?(?: de |[-/ ])(?<year>\d{4})$/i;
const NAME_THEN_DAY = /^(?<month>[a-z]{3,10})\.? (?<day>\d{1,2}),? (?<year>\d{4})$/i;

export interface DateCandidates {
  /** The date under each order of day and month. Undefined if the cell is invalid under that order. */
  dmy?: Temporal.PlainDate;
  mdy?: Temporal.PlainDate;
  /** The candidates differ, or the year has two digits, so that even its position is unknown. */
  needsOrder?: boolean;
  hasShortYear?: boolean;
  time?: Temporal.PlainTime;
  /** The cell's own UTC offset. */
  timeZone?: string;
}

export function parseDateCell(cell: string): DateCandidates {
  const parts = cell.length <= MAX_LENGTH && WITH_TIME.exec(cell);
  if (!parts) return {};
  const [, date = "", hours, minutes = "", seconds = "0", fraction = "", meridiem, zone, offsetHours, offsetMinutes] =
    parts;
  if (hours === undefined) return parseDate(date);
  if (+hours > (meridiem ? 12 : 23) || +minutes > 59 || +seconds > 59) return {};
  if (Math.abs(Number(offsetHours ?? 0)) * 60 + Number(offsetMinutes ?? 0) > MAX_OFFSET_MINUTES) return {};
  const hour = meridiem ? (+hours % 12) + (meridiem.toLowerCase() === "p" ? 12 : 0) : +hours;
  const time = new Temporal.PlainTime(hour, +minutes, +seconds, +fraction.padEnd(3, "0").slice(0, 3));
  return Object.assign(parseDate(date), { time, timeZone: zone && (offsetHours ? zone : "UTC") });
}

function parseDate(text: string): DateCandidates {
  const toCandidates = (date: Temporal.PlainDate | undefined): DateCandidates => ({ dmy: date, mdy: date });
  const [, year, , month, day] = YEAR_FIRST.exec(text) ?? [];
  if (year) return toCandidates(createDate(year, month, day));
  const [, first, , second, last] = YEAR_LAST.exec(text) ?? [];
  if (last) {
    const fullYear = last.padStart(4, "20");
    const hasShortYear = fullYear !== last;
    const needsOrder = hasShortYear || Number(first) !== Number(second);
    const [dmy, mdy] = [createDate(fullYear, second, first), createDate(fullYear, first, second)];
    return { dmy, mdy, needsOrder, hasShortYear };
  }
  const named = (DAY_THEN_NAME.exec(text) ?? NAME_THEN_DAY.exec(text))?.groups;
  return named?.month ? toCandidates(createDate(named.year, parseMonthName(named.month), named.day)) : {};
}

function createDate(...parts: unknown[]): Temporal.PlainDate | undefined {
  const [year, month, day] = parts.map(Number) as [number, number, number];
  try {
    return year >= 1970 ? new Temporal.PlainDate(year, month, day) : undefined;
  } catch {
    return undefined;
  }
}

/** Returns the order of day and month if the cell is valid under exactly one. */
export function inferDateOrder({ dmy, mdy, hasShortYear }: DateCandidates): DateOrder | undefined {
  if (hasShortYear || (dmy === undefined) === (mdy === undefined)) return undefined;
  return dmy === undefined ? "mdy" : "dmy";
}
