import { formatDecimal } from "../../i18n/numbers";
import type { Explanation } from "../../protocol";

const RESULT_DIGITS = 2;
const MAX_OPERAND_DIGITS = 8;

/** Format `value = (approach - avoid) / spikes_per_value` with enough digits for the shown operands to give the result. */
export function formatValueArithmetic(terms: Pick<Explanation, "approach" | "avoid" | "spikes_per_value">) {
  const operands = [terms.approach, terms.avoid, terms.spikes_per_value];
  const formatQuotient = ([approach, avoid, divisor]: number[]) =>
    formatDecimal((approach - avoid) / divisor, RESULT_DIGITS);
  const roundOperands = (digits: number) => operands.map((operand) => Number(operand.toFixed(digits)));
  const result = formatQuotient(operands);
  let digits = 1;
  while (digits < MAX_OPERAND_DIGITS && formatQuotient(roundOperands(digits)) !== result) digits++;
  const [approach, avoid] = operands.map((operand) => operand.toFixed(digits));
  return { approach, avoid, equation: `(${approach} − ${avoid}) ÷ ${roundOperands(digits)[2]} = ${result}` };
}
