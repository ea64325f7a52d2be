import type { Application } from "../app/application.js";
import { resolveMerchants, type Scope } from "./scope.js";

/** The merchant that `scope` names, or else all merchants, including those whose sources were removed. */
export async function loadMerchants(application: Application, scope: Scope = {}): Promise<string[]> {
  return resolveMerchants((await application.open()).config, scope);
}
