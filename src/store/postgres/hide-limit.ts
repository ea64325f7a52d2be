import { AliasNode, IdentifierNode, LimitNode, RawNode, SelectionNode, SelectQueryNode, ValueNode } from "kysely";

/**
 * Makes `ORDER BY … LIMIT n` use the index. Without statistics, as after a restore, PostgreSQL estimates fewer than n
 * rows and sorts them all: 141,000 buffers for one page of 2,000,000 events. A limit in a subquery prevents that, but
 * is costed as a tenth of the table, which triggers 40 ms of JIT compilation. The outer limit corrects the cost.
 */
export function hideLimit(query: SelectQueryNode): SelectQueryNode {
  const { limit, orderBy } = query;
  if (!limit || !orderBy || !ValueNode.is(limit.limit)) return query;
  const hiddenLimit = LimitNode.create(RawNode.create(["(select cast(", " as bigint))"], [limit.limit]));
  const innerQuery: SelectQueryNode = { ...query, limit: hiddenLimit };
  const subquery = AliasNode.create(innerQuery, IdentifierNode.create("first"));
  return { ...SelectQueryNode.createFrom([subquery]), selections: [SelectionNode.createSelectAll()], limit };
}
