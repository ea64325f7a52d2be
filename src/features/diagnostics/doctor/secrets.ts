import type { Source } from "../../../config/sources.js";
import type { AppContext } from "../../../engine/context.js";
import { getLastWebhookTime, getSecretMatchTimes } from "../../../store/queries/counters.js";
import { listRecentRejections } from "../../../store/queries/rejections.js";
import { DAY_MS } from "../../../util/time.js";
import { describeRejection, formatTimestamp } from "../format.js";
import { type Check, createFinding, createNote, createOkCheck } from "./check.js";

const MAX_REJECTION_ROWS = 50;
/** Any scanner's request causes the other rejection reasons. */
const MISCONFIGURATION_REASONS = ["clock_skew", "signature_wrong"];

export async function checkSecrets({ store, now }: AppContext, source: Source): Promise<Check[]> {
  const { name } = source;
  const checks = (await getSecretMatchTimes(store, source)).map((time, index) =>
    time
      ? createOkCheck(`sources.${name}.secrets[${index}]`, `It last matched at ${formatTimestamp(time)}.`)
      : createNote(`sources.${name}.secrets[${index}]`, "It has never matched."),
  );
  const lastAcceptedAt = (await getLastWebhookTime(store, source)) ?? 0;
  const rejections = await listRecentRejections(store, [name], MAX_REJECTION_ROWS);
  const rejection = rejections.find(
    ({ reason, lastAt }) => MISCONFIGURATION_REASONS.includes(reason) && now() - lastAt < 3 * DAY_MS,
  );
  if (!rejection) return checks;
  const checkName = `sources.${name}.webhooks`;
  const detail = `At ${formatTimestamp(rejection.lastAt)}, ${describeRejection(rejection)}`;
  if (rejection.lastAt <= lastAcceptedAt)
    return [...checks, createNote(checkName, `${detail}. It has accepted one since.`)];
  const cause = rejection.skewSeconds === null ? "secret" : "clock";
  return [...checks, createFinding(checkName, `${detail}, and it has accepted none since. Check the ${cause}.`)];
}
