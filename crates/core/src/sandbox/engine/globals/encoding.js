const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const invalidCharacter = () => Object.assign(new Error("Invalid character"), { name: "InvalidCharacterError" });

/** @param {unknown} value */
function btoa(value) {
  const bytes = Array.from(`${value}`, (letter) => letter.charCodeAt(0));
  if (bytes.some((byte) => byte > 255)) throw invalidCharacter();
  const letters = [];
  for (let at = 0; at < bytes.length; at += 3) {
    const bits = (bytes[at] << 16) | (bytes[at + 1] << 8) | bytes[at + 2];
    for (let part = 0; part < 4; part++) {
      letters.push(at + part > bytes.length ? "=" : BASE64[(bits >> (18 - 6 * part)) & 63]);
    }
  }
  return letters.join("");
}

/** @param {unknown} value */
function atob(value) {
  const padded = `${value}`.replace(/[\t\n\f\r ]/g, "");
  const text = padded.length % 4 ? padded : padded.replace(/==?$/, "");
  if (text.length % 4 === 1 || /[^A-Za-z0-9+/]/.test(text)) throw invalidCharacter();
  const letters = [];
  let [bits, count] = [0, 0];
  for (const letter of text) {
    bits = (bits << 6) | BASE64.indexOf(letter);
    count += 6;
    if (count >= 8) letters.push(String.fromCharCode((bits >> (count -= 8)) & 255));
  }
  return letters.join("");
}

/** @param {Host} host */
export default function (host) {
  class TextEncoder {
    encoding = "utf-8";

    encode(text = "") {
      return host.encodeText(`${text}`.toWellFormed());
    }
  }

  class TextDecoder {
    constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
      const encoding = host.encodingName(`${label}`);
      if (!encoding) throw new RangeError(`The "${label}" encoding is not supported`);
      this.encoding = encoding;
      this.fatal = Boolean(fatal);
      this.ignoreBOM = Boolean(ignoreBOM);
    }

    /** @param {ArrayBuffer | ArrayBufferView} [bytes] */
    decode(bytes = new ArrayBuffer(0), { stream = false } = {}) {
      if (stream) throw new RangeError("TextDecoder's `stream` is not covered; join the bytes, and decode them once");
      const isView = ArrayBuffer.isView(bytes);
      if (!isView && !(bytes instanceof ArrayBuffer)) throw new TypeError("decode takes bytes; use new Uint8Array(list)");
      const view = isView ? new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength) : new Uint8Array(bytes);
      const text = host.decodeText(view, this.encoding, this.fatal);
      if (text === undefined) throw new TypeError(`The data is not valid ${this.encoding}`);
      return this.ignoreBOM ? text : text.replace(/^\ufeff/, "");
    }
  }

  return { TextEncoder, TextDecoder, atob, btoa };
}
