import type { JSX } from "hono/jsx/jsx-runtime";

const PATHS = {
  overview: "M3 13V8M8 13V3M13 13V6",
  reviews: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 2h3l1-2H14",
  payments: "M2 3.5h12v9H2zM2 6.5h12M4.5 10h2",
  orders: "M3.5 2h9v12l-2.25-1.5L8 14l-2.25-1.5L3.5 14zM6 5.5h4M6 8.5h4",
  tasks: "M14 2L2 6.5l5 2.5 2.5 5zM14 2L7 9",
  wallets: "M2 5h12v8H2zM2 5l9-2.5V5M10.5 9h1",
  events: "M9 1.5L3 9h4.5L7 14.5 13 7H8.5z",
  reconciliation: "M2.5 5h11L11 2.5M13.5 11h-11L5 13.5",
  audit: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 5v3l2 1.5",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5L14 14",
  success: "M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM5.3 8.2l1.9 1.9 3.5-3.9",
  warning: "M8 2L1.5 13.5h13zM8 6.5v3M8 11.5v.01",
  danger: "M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM8 4.8v3.7M8 11v.01",
  info: "M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM8 7.5v3.7M8 5v.01",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export const ICON_URL = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="7" fill="#4f46e5"/><path d="M7 12.5l3.5 3.5L17 8.5" fill="none" stroke="#fff" stroke-width="2.4" stroke-linecap="round" stroke-linejoin="round"/></svg>',
)}`;
