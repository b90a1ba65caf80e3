// Prints figures as docs/performance.md has them.

/**
 * @param {string} title
 * @param {string[]} heads
 * @param {(string | number)[][]} rows With none, nothing is printed.
 */
export function printTable(title, heads, rows) {
  if (!rows.length) return;
  const lines = [heads, heads.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`\n### ${title}\n\n${lines.join("\n")}`);
}

/** @param {number} value */
export const figure = (value) => value.toFixed(value < 9.95 ? 1 : 0);

/** @param {number} ratio */
export const boldRatio = (ratio) => `**${ratio.toFixed(1)}x**`;
