// The engine's process, and the lines that go to and from it.

import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";

import { Unsendable, type Wire } from "./values.js";

const MAX_MESSAGE = 256 * 2 ** 20;
/** In milliseconds. The engine itself waits five seconds for a write that is under way. */
export const PATIENCE = 7000;

function binary(): string {
  const name = process.platform === "win32" ? "standin.exe" : "standin";
  return process.env.STANDIN_BINARY || fileURLToPath(new URL(`../bin/${name}`, import.meta.url));
}

export function lineOf(message: object): string {
  const line = `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
  if (Buffer.byteLength(line) > MAX_MESSAGE) throw new Unsendable("is larger than 256 MB as JSON");
  return line;
}

/** It ends when its input is closed, so it cannot outlive this program. */
export class Process {
  /** Says how it ended, once all its messages have been taken. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  #isStopping = false;

  constructor(folder: string, take: (message: Wire) => void) {
    const command = binary();
    // In a group of its own, it leaves Ctrl-C to this program.
    const detached = process.platform !== "win32";
    const child = spawn(command, ["rpc"], { cwd: folder, stdio: ["pipe", "pipe", "inherit"], detached, windowsHide: true });
    this.#child = child;
    this.ended = new Promise((resolve) => {
      child.on("error", (error) => resolve(`could not be started (${error.message}); check STANDIN_BINARY, or install the package again`));
      child.on("close", (code, signal) => resolve(signal ? `was killed by ${signal}` : `ended with code ${code}`));
    });
    // A process that has gone is reported through `ended`.
    child.stdin.on("error", () => {});
    let start = "";
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const lines = chunk.split("\n");
      lines[0] = start + lines[0];
      start = lines.pop()!;
      try {
        for (const line of lines) take(JSON.parse(line));
      } catch {
        // It is some other program.
        void this.stop();
      }
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  get isAlive(): boolean {
    return !this.#isStopping && this.#child.exitCode === null && this.#child.signalCode === null;
  }

  send(line: string): void {
    if (!this.#isStopping) this.#child.stdin?.write(line);
  }

  /** An idle engine lets the program end. */
  holdProgram(holds: boolean): void {
    for (const handle of [this.#child, this.#child.stdin as Socket, this.#child.stdout as Socket]) {
      if (holds || this.#isStopping) handle.ref();
      else handle.unref();
    }
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    this.holdProgram(true);
    this.#child.stdin?.end();
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), PATIENCE);
    await this.ended;
    clearTimeout(timer);
  }
}
