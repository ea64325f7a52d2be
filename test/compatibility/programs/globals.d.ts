// The names that the documented programs expect the application to define. run-programs.ts defines them.
declare const paidonce: import("paidonce").PaidOnce;
declare const app: { use(path: string, handler: unknown): void };
declare const gateway: { findPayments(query: object): Promise<object[]> };
declare const createReadStream: typeof import("node:fs").createReadStream;
declare const email: string;
declare const sessionId: string;
declare function sendLicence(order: object, key: string): Promise<string>;
declare function showLicence(reference: string | null): void;
declare function keyServerIsUp(signal: AbortSignal): Promise<boolean>;
declare function findCart(reference: string): Promise<{ id: string; total: string } | undefined>;
