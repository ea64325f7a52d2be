import { once } from "node:events";
import { isIP } from "node:net";
import { connect } from "node:tls";
import { DAY_MS } from "../../../util/time.js";
import { formatTimestamp } from "../format.js";
import { type Check, createFinding, createNote, createOkCheck } from "./check.js";

const CHECK_NAME = "certificate";
const MAX_RENEWAL_MARGIN_MS = 14 * DAY_MS;
/** Certificates are usually renewed with a third of their lifetime left, including six-day ones. */
const RENEWAL_MARGIN_FRACTION = 1 / 4;

const TLS_ERROR_DESCRIPTIONS: Record<string, string> = {
  CERT_HAS_EXPIRED: "It has expired. Renew it.",
  CERT_NOT_YET_VALID: "It is not valid yet.",
  ERR_TLS_CERT_ALTNAME_INVALID: "It is for another host name.",
  DEPTH_ZERO_SELF_SIGNED_CERT: "It is self-signed, so providers will not trust it.",
  UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    "Its issuer is unknown, or the server omits the intermediate certificate. Serve the full chain.",
};

export async function checkCertificate(url: URL, now: number, timeoutMs: number): Promise<Check> {
  if (url.protocol !== "https:")
    return createNote(CHECK_NAME, "The URL is plain HTTP, so buyers' data is sent unencrypted.");
  const host = url.hostname.replace(/^\[|\]$/g, "");
  // Verification is off only so that `authorizationError` can be reported. No data is sent on this connection.
  const socket = connect({
    host,
    port: Number(url.port || 443),
    servername: isIP(host) ? undefined : host,
    rejectUnauthorized: false,
  });
  try {
    await once(socket, "secureConnect", { signal: AbortSignal.timeout(timeoutMs) });
    const errorCode = String(socket.authorizationError);
    if (!socket.authorized)
      return createFinding(CHECK_NAME, `${TLS_ERROR_DESCRIPTIONS[errorCode] ?? "It is not trusted."} (${errorCode})`);
    const { valid_from, valid_to } = socket.getPeerCertificate();
    const [validFrom, validTo] = [Date.parse(valid_from), Date.parse(valid_to)];
    if (validTo - now < Math.min(MAX_RENEWAL_MARGIN_MS, (validTo - validFrom) * RENEWAL_MARGIN_FRACTION))
      return createFinding(CHECK_NAME, `It expires at ${formatTimestamp(validTo)}. Check why it was not renewed.`);
    return createOkCheck(CHECK_NAME, `It is trusted, and valid until ${formatTimestamp(validTo)}.`);
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException;
    const cause = name === "AbortError" ? `timed out after ${timeoutMs} ms` : code;
    return createFinding(CHECK_NAME, `No TLS connection to ${url.host} (${cause}).`);
  } finally {
    socket.on("error", () => {}).destroy();
  }
}
