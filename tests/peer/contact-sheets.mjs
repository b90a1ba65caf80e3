// Many pairs of pictures on a few sheets, for a person to look over.
import path from "node:path";
import sharp from "sharp";

const PAIRS_ACROSS = 3;
const PAIRS_ON_A_SHEET = 18;
const WIDTH = 320;

/**
 * @param {Buffer[][]} pairs
 * @param {string} folder
 */
export async function writeContactSheets(pairs, folder) {
  for (let first = 0; first < pairs.length; first += PAIRS_ON_A_SHEET) {
    const pictures = pairs.slice(first, first + PAIRS_ON_A_SHEET).flat();
    const small = await Promise.all(pictures.map((picture) => sharp(picture).resize(WIDTH).toBuffer()));
    const join = { across: 2 * PAIRS_ACROSS, shim: 3, background: "white" };
    await sharp(small, { join }).toFile(path.join(folder, `sheet-${first / PAIRS_ON_A_SHEET + 1}.png`));
  }
}
