import { paidonce } from "@/lib/paidonce";

// The console and the API, both behind PAIDONCE_KEY.
export const GET = paidonce.fetch;
export const POST = paidonce.fetch;
export const PUT = paidonce.fetch;
