// Reads a height or a weight, as someone said it, so that it can be drawn.

const DIGITS = "零一二三四五六七八九";
const MULTIPLES = { 十: 10, 百: 100 };

// The first pattern that matches gives centimetres or kilograms.
const UNITS = {
  height: [
    [/([\d.]+) ?(?:cm|centimet|厘米|釐米|公分)/, (cm) => +cm],
    [/(\d) ?(?:m|米) ?(\d+)/, (metres, decimals) => `${metres}.${decimals}` * 100],
    [/([\d.]+) ?(?:ft|f[eo]{2}t|['’]|英尺)\D{0,5}([\d.]*)/, (feet, inches) => feet * 30.48 + inches * 2.54],
    [/([\d.]+) ?(?:in|["”]|英寸)/, (inches) => inches * 2.54],
    [/([\d.]+)/, (amount) => (amount < 3 ? amount * 100 : +amount)],
  ],
  weight: [
    [/([\d.]+) ?(?:kg|kilo|公斤|千克)(半?)/, (kg, half) => +kg + (half ? 0.5 : 0)],
    [/([\d.]+) ?斤(半|\d?)/, (jin, liang) => jin / 2 + (liang === "半" ? 5 : liang) / 20],
    [/([\d.]+) ?st\D{0,5}([\d.]*)/, (stones, pounds) => stones * 6.35 + pounds * 0.4536],
    [/([\d.]+) ?(?:lb|pound|磅)\D{0,6}([\d.]*)/, (pounds, ounces) => pounds * 0.4536 + ounces * 0.02835],
    [/([\d.]+) ?(?:g|克)/, (grams) => grams / 1000],
    [/([\d.]+)/, (kg) => +kg],
  ],
};

/** 一百零五 is 105 and 一百二 is 120, but digits that are only listed, as after 一米, stay a list. */
function arabic(numeral) {
  if (!/[十百]/.test(numeral)) return [...numeral].map((digit) => DIGITS.indexOf(digit)).join("");
  const terms = numeral.replace(/百([^零十])$/, "百$1十").matchAll(/([^十百]?)([十百])|([^十百])/g);
  const worth = ([, digit, multiple, last]) =>
    multiple ? (digit ? DIGITS.indexOf(digit) : 1) * MULTIPLES[multiple] : DIGITS.indexOf(last);
  return [...terms].reduce((sum, term) => sum + worth(term), 0);
}

/** Centimetres or kilograms, or null when the words hold no amount. */
export function measure(attribute, words) {
  const text = words
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<!斤.)[两兩]/g, "二")
    .replace(/[点點]/g, ".")
    .replace(/(\d),(\d\d?)(?!\d)/, "$1.$2")
    .replace(/(\d),(\d{3})/, "$1$2")
    .replace(/[零一二三四五六七八九十百]+/g, arabic);
  const [pattern, convert] = UNITS[attribute].find(([candidate]) => candidate.test(text)) ?? [];
  return (pattern && convert(...text.match(pattern).slice(1))) || null;
}
