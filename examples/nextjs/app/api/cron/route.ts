import { paidonce } from "@/lib/paidonce";

export const maxDuration = 60;

/** Retries failed tasks, and queries Stripe for payments whose webhooks were lost. */
export async function GET(request: Request): Promise<Response> {
  const secret = process.env.CRON_SECRET;
  if (!secret || request.headers.get("authorization") !== `Bearer ${secret}`) {
    return new Response(null, { status: 401 });
  }
  await paidonce.runDue();
  return new Response(null, { status: 204 });
}
