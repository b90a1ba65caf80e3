// Draws grouped bars as SVG. It has no background, and its colours show on a white page and on a dark one.

/** @typedef {{label: string, note: string, values: number[], target: number}} Group */

const [WIDTH, HEIGHT] = [840, 380];
const AREA = { left: 44, right: WIDTH - 8, top: 68, bottom: HEIGHT - 46 };
const INK = "#768390";
const TARGET_LINE = 'stroke="#e5484d" stroke-width="2.5" stroke-dasharray="6 3"';
const COLOURS = ["#3b82d6", "#e0a020", "#2fa376", "#a371d9", "#62bfe0", "#9a8468"];
/** The share of a group's width that its bars fill. */
const FILL = 0.78;
const LETTER_WIDTH = 7.6;

const tidy = (/** @type {number} */ number) => Number(number.toFixed(1));
const escaped = (/** @type {string} */ words) => words.replace(/[&<]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** @type {(x: number, y: number, words: string, style?: string) => string} */
const text = (x, y, words, style = 'text-anchor="start"') =>
  `<text x="${tidy(x)}" y="${tidy(y)}" ${style}>${escaped(words)}</text>`;
/** @type {(left: number, right: number, y: number, style: string) => string} */
const rule = (left, right, y, style) => `<path d="M${tidy(left)} ${tidy(y)}H${tidy(right)}" ${style}/>`;
/** @type {(x: number, y: number, width: number, height: number, series: number) => string} */
const bar = (x, y, width, height, series) =>
  `<path d="M${tidy(x)} ${tidy(y)}h${tidy(width)}v${tidy(height)}h${tidy(-width)}z" fill="${COLOURS[series % COLOURS.length]}"/>`;

/** @param {string[]} names */
function legend(names) {
  let x = AREA.left;
  const entries = names.flatMap((name, i) => {
    const entry = [bar(x, 36, 11, 11, i), text(x + 16, 46, name)];
    x += 32 + LETTER_WIDTH * name.length;
    return entry;
  });
  return [...entries, rule(x, x + 24, 42, TARGET_LINE), text(x + 30, 46, "target")];
}

/**
 * @param {string} title
 * @param {string[]} names One for each of a group's values, which are ratios.
 * @param {Group[]} groups
 */
export function barPlot(title, names, groups) {
  const highest = Math.max(...groups.flatMap(({ values, target }) => [...values, target]));
  const step = 5 * Math.ceil(highest / 40);
  const ticks = Array.from({ length: Math.ceil(highest / step) + 1 }, (_, i) => i * step);
  const yOf = (/** @type {number} */ value) => AREA.bottom - ((AREA.bottom - AREA.top) * value) / ticks.at(-1);
  const axis = ticks.flatMap((tick) => [
    rule(AREA.left, AREA.right, yOf(tick), `stroke="${INK}" stroke-opacity="0.3"`),
    text(AREA.left - 6, yOf(tick) + 4, `${tick}x`, 'text-anchor="end"'),
  ]);
  const pitch = (AREA.right - AREA.left) / groups.length;
  const bars = groups.flatMap(({ label, note, values, target }, g) => {
    const middle = AREA.left + (g + 0.5) * pitch;
    const [left, width] = [middle - (FILL * pitch) / 2, (FILL * pitch) / values.length];
    return [
      ...values.map((value, i) => bar(left + i * width, yOf(value), width - 1, AREA.bottom - yOf(value), i)),
      rule(left - 5, 2 * middle - left + 5, yOf(target), TARGET_LINE),
      text(middle, AREA.bottom + 19, label, 'text-anchor="middle" font-weight="bold"'),
      text(middle, AREA.bottom + 37, note, 'text-anchor="middle"'),
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}" height="${HEIGHT}" font-family="sans-serif" font-size="13" fill="${INK}">`,
    `<title>${escaped(title)}</title>`,
    text(AREA.left, 20, title, 'font-size="15" font-weight="bold"'),
    ...legend(names),
    ...axis,
    ...bars,
    "</svg>\n",
  ].join("\n");
}
