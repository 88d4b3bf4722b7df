/** Number formatting. Both languages use the same digit grouping. */

function formatNumber(value: number, digits: number, signDisplay: "negative" | "exceptZero"): string {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay };
  return value.toLocaleString("en", options).replace("-", "−");
}

const integerFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export const formatCount = (value: number): string => integerFormat.format(value);
export const formatDecimal = (value: number, digits: number): string => formatNumber(value, digits, "negative");
export const formatSigned = (value: number, digits = 2): string => formatNumber(value, digits, "exceptZero");
export const formatPercent = (fraction: number): string => `${formatCount(fraction * 100)}%`;
export const formatMegabytes = (bytes: number): string => `${formatCount(bytes / 1e6)} MB`;
