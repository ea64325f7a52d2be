/** The result of one `doctor` check. A `note` is informational; a `finding` needs a fix. */
export interface Check {
  /** The subject of the check, such as `database` or `sources.shop.api`. */
  name: string;
  status: "ok" | "note" | "finding";
  detail: string;
}

export interface DoctorReport {
  /** Whether there is no finding. */
  ok: boolean;
  checks: Check[];
}

export const createOkCheck = (name: string, detail: string): Check => ({ name, status: "ok", detail });
export const createNote = (name: string, detail: string): Check => ({ name, status: "note", detail });
export const createFinding = (name: string, detail: string): Check => ({ name, status: "finding", detail });
