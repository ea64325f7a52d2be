import { generateKeyPairSync, type KeyObject, sign, X509Certificate } from "node:crypto";

export const keys = generateKeyPairSync("rsa", { modulusLength: 2048 });

function encodeDer(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const { length } = content;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), content]);
}
const encodeSequence = (...parts: Buffer[]) => encodeDer(0x30, ...parts);
const SHA256_WITH_RSA = Buffer.from("300d06092a864886f70d01010b0500", "hex");
const COMMON_NAME = Buffer.from("0603550403", "hex");

/** A throwaway X.509 certificate in PEM. Node can read certificates, but has no call that makes one. */
export function createCertificate({
  name = "messageverificationcerts.paypal.com",
  untilYear = 2049,
  publicKey = keys.publicKey as KeyObject,
} = {}): string {
  const subject = encodeSequence(encodeDer(0x31, encodeSequence(COMMON_NAME, encodeDer(0x0c, Buffer.from(name)))));
  const encodeYearStart = (year: number) => encodeDer(0x17, Buffer.from(`${String(year).slice(2)}0101000000Z`));
  const validity = encodeSequence(encodeYearStart(2015), encodeYearStart(untilYear));
  const key = publicKey.export({ type: "spki", format: "der" });
  const signed = encodeSequence(encodeDer(0x02, Buffer.from([1])), SHA256_WITH_RSA, subject, validity, subject, key);
  const signature = encodeDer(0x03, Buffer.from([0]), sign("sha256", signed, keys.privateKey));
  return new X509Certificate(encodeSequence(signed, SHA256_WITH_RSA, signature)).toString();
}
