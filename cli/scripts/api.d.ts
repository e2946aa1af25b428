declare const api: unknown;
