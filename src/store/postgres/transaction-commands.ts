// Finds the statements that begin or end a transaction in SQL text, by PostgreSQL's lexical rules.

const TRANSACTION_COMMAND =
  /(?:^|;)\s*(begin|(?:start|prepare)\s+transaction|commit|end|abort|rollback(?!\s+(?:(?:work|transaction)\s+)?to\b))\b/i;

const TOKEN = new RegExp(
  [
    /--[^\n\r]*|\/\*/, // A line comment, or the start of a block comment.
    /e'(?:[^'\\]+|\\.|'')*'?/, // A string with backslash escapes.
    /'[^']*'|"[^"]*"/, // A doubled quote reads as two adjacent tokens.
    /(?<tag>\$(?:[a-z_\x80-\uffff][\w\x80-\uffff]*)?\$).*?\k<tag>/, // A dollar-quoted string.
    /(?<word>[a-z_\x80-\uffff][\w$\x80-\uffff]*)/, // Consumed whole, so that its `e` or `$` starts no string.
  ]
    .map(({ source }) => source)
    .join("|"),
  "gis",
);

/** Returns the index after the block comment whose content starts at `start`. Block comments nest. */
function findCommentEnd(sql: string, start: number): number {
  let depth = 1;
  for (const { 0: delimiter, index } of sql.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += delimiter === "/*" ? 1 : -1;
    if (depth === 0) return start + index + 2;
  }
  return sql.length;
}

/** Replaces each comment, string and quoted identifier with a space. */
function removeLiterals(sql: string): string {
  let code = "";
  let position = 0;
  TOKEN.lastIndex = 0;
  for (let token = TOKEN.exec(sql); token; token = TOKEN.exec(sql)) {
    if (token.groups?.word) continue;
    if (token[0] === "/*") TOKEN.lastIndex = findCommentEnd(sql, TOKEN.lastIndex);
    code += `${sql.slice(position, token.index)} `;
    position = TOKEN.lastIndex;
  }
  return code + sql.slice(position);
}

/** Returns the first command in `sql` that begins or ends a transaction, such as "COMMIT". Savepoints do neither. */
export function findTransactionCommand(sql: string): string | undefined {
  return TRANSACTION_COMMAND.exec(removeLiterals(sql))?.[1]?.toUpperCase();
}
