import { PaidOnceError } from "paidonce";
import type { ReactNode } from "react";
import { paidonce } from "@/lib/paidonce";

type Props = { searchParams: Promise<{ session_id?: string }> };

/** The redirect is no proof of payment. `sync` queries Stripe, and is deduplicated against the webhook. */
export default async function Success({ searchParams }: Props): Promise<ReactNode> {
  const { session_id = "" } = await searchParams;
  const payment = await paidonce.payments.sync("cards", session_id).catch((error: unknown) => {
    // `session_id` is unknown, or Stripe is unavailable. The webhook or the cron route will record a real payment.
    if (!(error instanceof PaidOnceError) || error.code === "bad_config") throw error;
  });

  if (payment?.orderStatus === "fulfilled") return <h1>Thank you. Your credits have been added.</h1>;
  if (payment?.status === "succeeded") return <h1>We have your payment, but have not added its credits.</h1>;
  return <h1>Your payment is not confirmed yet. Your credits will come when it is.</h1>;
}
