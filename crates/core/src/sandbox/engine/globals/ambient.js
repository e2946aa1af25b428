// What would differ from one run to the next comes from the host, so that a run can be repeated.

/** @param {Host} host */
export default function (host) {
  const origin = host.now();
  /** @param {string} place */
  const digit = (place) => (place === "y" ? 8 + Math.floor(host.random() * 4) : Math.floor(host.random() * 16));
  return {
    crypto: {
      randomUUID: () => "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (place) => digit(place).toString(16)),
    },
    performance: { now: () => host.now() - origin },
  };
}
