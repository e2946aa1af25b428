/** @param {Host} host */
export default function (host) {
  /** @type {Map<number, [due: number, ticket: number]>} */
  const waiting = new Map();
  let lastId = 0;
  /**
   * Timers set in one stretch of code count from one moment, so their order is that of their delays.
   * @type {number | undefined}
   */
  let moment;

  function now() {
    if (moment === undefined) {
      moment = Math.ceil(host.now());
      void Promise.resolve().then(() => (moment = undefined));
    }
    return moment;
  }

  /** @param {boolean} repeats */
  const setter =
    (repeats) =>
    /** @type {(callback: Function, delay?: number, ...values: unknown[]) => number} */
    (callback, delay, ...values) => {
      if (typeof callback !== "function") {
        throw new TypeError("a timer's first argument must be a function");
      }
      const id = ++lastId;
      const wait = Number(delay) >= 1 && Number(delay) < 2 ** 31 ? Math.trunc(Number(delay)) : 1;
      const arm = () => {
        const due = now() + wait;
        waiting.set(id, [due, host.schedule(due, fire)]);
      };
      const fire = () => {
        if (repeats) arm();
        else waiting.delete(id);
        callback(...values);
      };
      arm();
      return id;
    };

  /** @param {number} id */
  function clear(id) {
    const timer = waiting.get(id);
    if (timer) host.cancel(...timer);
    waiting.delete(id);
  }

  return { setTimeout: setter(false), setInterval: setter(true), clearTimeout: clear, clearInterval: clear };
}
