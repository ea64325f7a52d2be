// The part of a generated Prisma client that your-database-3.ts uses.
interface Transaction {
  delivery: { createMany(args: { data: { key: string }; skipDuplicates: boolean }): Promise<{ count: number }> };
  user: { update(args: object): Promise<object> };
}

export declare const prisma: { $transaction(callback: (transaction: Transaction) => Promise<void>): Promise<void> };
