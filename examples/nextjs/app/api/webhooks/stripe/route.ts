import { paidonce } from "@/lib/paidonce";

export const POST = paidonce.webhook("cards");
