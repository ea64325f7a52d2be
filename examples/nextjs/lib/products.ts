/** Put your own Stripe prices and Payment Links here. */
export const products = [
  {
    id: "pack",
    title: "500 credits",
    credits: 500,
    amount: "20.00",
    price: "price_pack",
    link: "https://buy.stripe.com/YOUR-PACK-LINK",
  },
  {
    id: "monthly",
    title: "300 credits every month",
    credits: 300,
    amount: "9.00",
    price: "price_monthly",
    link: "https://buy.stripe.com/YOUR-MONTHLY-LINK",
  },
];
