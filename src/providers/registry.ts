import { adyen } from "./adyen/index.js";
import { custom } from "./custom/index.js";
import { mercadopago } from "./mercadopago/index.js";
import { mollie } from "./mollie/index.js";
import { paddle } from "./paddle/index.js";
import { paypal } from "./paypal/index.js";
import { payrequest } from "./payrequest/index.js";
import type { Provider } from "./provider.js";
import { redsys } from "./redsys/index.js";
import { stripe } from "./stripe/index.js";
import { uugate } from "./uugate/index.js";

export const PROVIDERS: readonly Provider[] = [
  payrequest,
  stripe,
  uugate,
  custom,
  mollie,
  mercadopago,
  redsys,
  adyen,
  paypal,
  paddle,
];
