// Numbers as an operator reads them. What is unknown is a dash.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const known = (format) => (value) => (Number.isFinite(value) ? format(value) : "–");

export const count = known((value) => compact.format(value));
export const whole = known((value) => Math.round(value).toLocaleString("en"));
export const percent = known((share) => `${short.format(100 * share)}%`);
export const plural = (value, one, many = `${one}s`) => `${whole(value)} ${value === 1 ? one : many}`;

export const duration = known((seconds) => {
  if (seconds === 0) return "0";
  if (seconds < 0.9995e-3) return `${short.format(seconds * 1e6)}\u00a0µs`;
  return seconds < 0.9995 ? `${short.format(seconds * 1e3)}\u00a0ms` : `${short.format(seconds)}\u00a0s`;
});

export function age(seconds) {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days) return `${days} d ${hours} h`;
  if (hours) return `${hours} h ${minutes} min`;
  return minutes ? `${minutes} min` : `${Math.floor(seconds)} s`;
}

export const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString("en-GB");
